#include "runners/shim/device_code.h"

#include "runners/shim/second_ptxas.h"
#include "runners/shim/shim.h"
#include "runners/shim/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* In `nvcc a.cu -o app`, nvcc deletes the object before it ends. So fatbinary is then asked to write a second
 * copy of its result, to the folder that this variable names. */
#define FOLDER_VARIABLE "HEDDLE_DEVICE_CODE"
/* The file of C in which fatbinary hands its result to the host compiler. */
#define EMBEDDED_OPTION "--embedded-fatbin="
#define CREATE_OPTION "--create="

typedef struct SourceOutput {
    char *source;
    char *output;   /* of the last step for this source: an object, a fat binary, a cubin or PTX */
    char *embedded; /* the value of EMBEDDED_OPTION, or NULL */
    struct SourceOutput *previous;
} SourceOutput;

struct DeviceCodeCopies {
    char *folder; /* NULL if there is nothing to keep, or no room for it */
    SourceOutput *last;
};

/* The text from the end of `opening` to the next quote, or NULL. */
static char *quoted_after(const char *step, const char *opening)
{
    const char *at = strstr(step, opening);
    return at ? strndup(at + strlen(opening), strcspn(at + strlen(opening), "\"")) : NULL;
}

/* A source's steps are cicc and ptxas for each architecture, then fatbinary, then the host compiler. Options
 * such as -cubin end them early. */
static void read_step(DeviceCodeCopies *copies, const char *step)
{
    char *source = quoted_after(step, " --orig_src_path_name \""), *output = quoted_after(step, " -o \"");
    if (source && (!copies->last || strcmp(source, copies->last->source) != 0)) {
        SourceOutput *next = new_zeroed(sizeof *next);
        *next = (SourceOutput){.source = source, .previous = copies->last};
        copies->last = next;
    }
    SourceOutput *current = copies->last;
    if (!current)
        return;
    if (source || (current->embedded && strstr(step, ".cudafe1.cpp\" -o \"")) ||
        (starts_with(step, "#$ ptxas ") && current->output && strstr(step, current->output))) {
        current->output = output ? output : current->output;
    } else if (starts_with(step, "#$ " FATBINARY " ") && !current->embedded && !strstr(step, " -link ")) {
        current->output = quoted_after(step, CREATE_OPTION "\"");
        current->embedded = quoted_after(step, EMBEDDED_OPTION "\"");
    }
}

static bool is_lost(const SourceOutput *made)
{
    return made->embedded && made->output &&
           (starts_with(basename(made->output), "tmpxft_") || starts_with(made->output, "/dev/"));
}

/* nvcc's temporary names hold its process id, which differs in the dry run, and then a counter, which does
 * not: tmpxft_00006cbb_00000000-3_a.fatbin.c. */
static char *second_copy_path(const char *folder, const char *embedded)
{
    const char *name = basename(embedded), *counter = starts_with(name, "tmpxft_") ? strchr(name, '-') : NULL;
    return format("%s/%s", folder, counter ? counter : name);
}

DeviceCodeCopies *device_code_prepare(const char *steps)
{
    DeviceCodeCopies *copies = new_zeroed(sizeof *copies);
    for (char *rest = format("%s", steps); rest;)
        read_step(copies, strsep(&rest, "\n"));
    copies->folder = copies->last ? mkdtemp(in_wrapper_dir(WRAPPER_DIR_DEVICE_CODE "/XXXXXX")) : NULL;
    second_ptxas_prepare(copies->folder);
    unsetenv(FOLDER_VARIABLE);
    for (const SourceOutput *made = copies->last; made && copies->folder; made = made->previous)
        if (is_lost(made))
            setenv(FOLDER_VARIABLE, copies->folder, true);
    return copies;
}

bool device_code_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool device_code_copy_file(const char *from, const char *to)
{
    if (!device_code_is_file(from))
        return false;
    int input = open(from, O_RDONLY | O_CLOEXEC), output = open(to, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ssize_t sent;
    while ((sent = sendfile(output, input, NULL, INT_MAX / 2)) > 0)
        continue;
    close(input);
    if (close(output) == 0 && sent == 0)
        return true;
    unlink(to);
    return false;
}

char *device_code_keep(const DeviceCodeCopies *copies)
{
    second_ptxas_run();
    Text text;
    FILE *lines = text_open(&text);
    int number = 0;
    for (const SourceOutput *made = copies->last; made && copies->folder; made = made->previous) {
        char *copy = format("%s/%d", copies->folder, ++number);
        if (is_lost(made) ? rename(second_copy_path(copies->folder, made->embedded), copy) == 0
                          : made->output && device_code_copy_file(made->output, copy))
            fprintf(lines, RECORD_DEVICE_CODE " %s/%d %s\n", basename(copies->folder), number, made->source);
    }
    fclose(lines);
    return text.data;
}

_Noreturn void device_code_run_fatbinary(char **arguments)
{
    const char *folder = getenv(FOLDER_VARIABLE), *embedded = NULL;
    bool creates = false;
    for (char **word = arguments + 1; *word; word++) {
        embedded = starts_with(*word, EMBEDDED_OPTION) ? *word + strlen(EMBEDDED_OPTION) : embedded;
        creates |= starts_with(*word, CREATE_OPTION);
    }
    if (folder && embedded && !creates)
        arguments =
            words_insert(arguments, 1, format(CREATE_OPTION "%s", second_copy_path(folder, embedded)));
    execv(in_wrapper_dir(WRAPPER_DIR_TOOLKIT "/bin/" FATBINARY), arguments);
    die(FATBINARY);
}
