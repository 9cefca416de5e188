#include "runners/shim/second_ptxas.h"

#include "runners/shim/device_code.h"
#include "runners/shim/shim.h"
#include "runners/shim/unmarked_spills.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#define FOLDER_VARIABLE "HEDDLE_PTXAS_CALLS"
/* A saved call is a folder with a copy of the PTX, and a file with a line for each argument. */
#define CALL_PREFIX "ptxas-"
#define CALL_INPUT "input.ptx"
#define CALL_ARGUMENTS "arguments"

#define OUTPUT_OPTIONS LIST("-o", "--output-file")
/* -v adds warnings, which must not end the second run. The second option names a further output. */
#define NOT_REPEATED LIST("-Werror", "--warning-as-error", "--register-link-binaries=")

/* Set only in the shim that runs the compiler. Those that the compiler starts have the variable. */
static const char *own_folder;

void second_ptxas_prepare(const char *folder)
{
    own_folder = folder;
    if (folder)
        setenv(FOLDER_VARIABLE, folder, true);
    else
        unsetenv(FOLDER_VARIABLE);
}

const char *second_ptxas_find_output(char **arguments)
{
    const char *output = NULL;
    for (char **word = arguments + 1; *word; word++) {
        if (is_one_of(word[-1], OUTPUT_OPTIONS))
            output = *word;
        else if (starts_with_one_of(*word, LIST("-o=", "--output-file=")))
            output = strchr(*word, '=') + 1;
    }
    return output;
}

static bool is_input(char **word)
{
    const char *dot = strrchr(*word, '.');
    return **word != '-' && dot && is_one_of(dot, LIST(".ptx", ".s")) && !is_one_of(word[-1], OUTPUT_OPTIONS);
}

static void save_call(const char *folder, char **arguments)
{
    char *call = mkdtemp(format("%s/" CALL_PREFIX "XXXXXX", folder));
    if (!call)
        return;
    char *copy = format("%s/" CALL_INPUT, call);
    Text text;
    FILE *lines = text_open(&text);
    int inputs = 0;
    for (char **word = arguments; *word; word++) {
        bool copied = word > arguments && is_input(word) && device_code_copy_file(*word, copy);
        fprintf(lines, "%s\n", copied ? copy : *word);
        inputs += copied;
    }
    fclose(lines);
    if (inputs == 1)
        text_write(format("%s/" CALL_ARGUMENTS, call), text);
}

_Noreturn void second_ptxas_run_first(char **arguments)
{
    const char *folder = getenv(FOLDER_VARIABLE);
    if (folder)
        save_call(folder, arguments);
    execv(in_wrapper_dir(WRAPPER_DIR_TOOLKIT "/bin/" PTXAS), arguments);
    die(PTXAS);
}

static char **list_calls(const char *folder)
{
    static char *none[] = {NULL};
    glob_t found;
    return folder && glob(format("%s/" CALL_PREFIX "*", folder), 0, NULL, &found) == 0 ? found.gl_pathv
                                                                                       : none;
}

/* NULL if the call is not wholly saved. */
static char **read_arguments(const char *call)
{
    Text text = text_read(format("%s/" CALL_ARGUMENTS, call));
    char **arguments = text.data ? words_split(text.data, "\n") : NULL;
    return arguments && *arguments ? arguments : NULL;
}

static void forget(const char *call)
{
    unlink(format("%s/" CALL_ARGUMENTS, call));
    unlink(format("%s/" CALL_INPUT, call));
    rmdir(call);
}

void second_ptxas_forget_needless_calls(void)
{
    for (char **call = list_calls(getenv(FOLDER_VARIABLE)); *call; call++) {
        char **arguments = read_arguments(*call);
        const char *output = arguments ? second_ptxas_find_output(arguments) : NULL;
        Text cubin = output && device_code_is_file(output) ? text_read(output) : (Text){0};
        if (cubin.data && !unmarked_spills_are_possible(cubin.data, cubin.length))
            forget(*call);
        free(cubin.data);
    }
}

static char **change_output(char **arguments, char *output)
{
    char **changed = new_zeroed((words_count(arguments) + 3) * sizeof *changed), **end = changed;
    *end++ = arguments[0];
    for (char **word = arguments + 1; *word; word++)
        if (!is_one_of(*word, OUTPUT_OPTIONS) && !is_one_of(word[-1], OUTPUT_OPTIONS) &&
            !starts_with_one_of(*word, LIST("-o=", "--output-file=")) &&
            !starts_with_one_of(*word, NOT_REPEATED))
            *end++ = *word;
    *end++ = "-o";
    *end = output;
    return changed;
}

void second_ptxas_repeat(const char *name, char **arguments, char *option, const char *report)
{
    char *output = format("%s.cubin", report);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int printed = open(report, O_WRONLY | O_CREAT | O_APPEND, 0600);
        if (dup2(printed, STDOUT_FILENO) >= 0 && dup2(printed, STDERR_FILENO) >= 0)
            execv(in_wrapper_dir(format(WRAPPER_DIR_TOOLKIT "/bin/%s", name)),
                  words_insert(change_output(arguments, output), 1, option));
        _exit(1);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    unlink(output);
}

Text second_ptxas_run(void)
{
    if (!own_folder)
        return (Text){"", 0};
    second_ptxas_forget_needless_calls();
    const char *path = format("%s/" PTXAS_REPORT, own_folder);
    for (char **call = list_calls(own_folder); *call; call++) {
        char **arguments = read_arguments(*call);
        if (arguments)
            second_ptxas_repeat(PTXAS, arguments, "-v", path);
        forget(*call);
    }
    Text report = text_read(path);
    return report.data ? report : (Text){"", 0};
}

bool second_ptxas_restore(Text report)
{
    return report.length == 0 || (own_folder && text_write(format("%s/" PTXAS_REPORT, own_folder), report));
}
