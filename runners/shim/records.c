#include "runners/shim/records.h"

#include "runners/shim/callers.h"
#include "runners/shim/device_code.h"
#include "runners/shim/linked_libraries.h"
#include "runners/shim/record_format.h"
#include "runners/shim/shim.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define SOURCE_ENDINGS WORDS(".cu", ".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".S", ".s")
#define COMPILES_NOTHING                                                                                     \
    WORDS("-E", "--preprocess", "-M", "-MM", "--generate-dependencies", "--generate-nonsystem-dependencies", \
          "-fsyntax-only", "-fdevice-syntax-only", "--fdevice-syntax-only", "-###")
#define OUTPUT_OPTIONS WORDS("-o", "--output-file")
#define TAKES_NO_SOURCE                                                                        \
    WORDS("-o", "--output-file", "-MF", "-MT", "-MQ", "-include", "--pre-include", "-imacros", \
          "-include-pch", "-Xclang", "-Xlinker", "-T")

/* In a dry run, these come before the path of each CUDA source, and start the command that links. */
#define DRY_RUN_SOURCE " --orig_src_path_name \""
#define DRY_RUN_LINK " -Wl,--start-group "

/* Of what a failed compile printed, this much is kept from the start, and as much from the end. */
#define KEPT_OUTPUT_BYTES (128L * 1024)

/* One write, so that the records of parallel compiles do not interleave. */
static void append(const char *text)
{
    char folder[PATH_MAX];
    char *line = format("%s %s\n", text, getcwd(folder, sizeof folder) ? folder : "");
    int compiles = open(in_wrapper_dir(WRAPPER_DIR_RECORDS), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (compiles < 0 || write(compiles, line, strlen(line)) != (ssize_t)strlen(line))
        die(WRAPPER_DIR_RECORDS);
    close(compiles);
}

static const char *describe_source(FILE *lines, Set *described, const char *source)
{
    struct stat status;
    char *path = realpath(source, NULL);
    if (!path || strchr(path, '\n') || set_has(described, path) || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return NULL;
    set_add(described, path);
    Text text = text_read(path);
    fprintf(lines, RECORD_SOURCE " %" PRIx64 " %s\n", record_hash(text.data, text.length), path);
    return path;
}

const char *records_describe_source(FILE *lines, const char *source)
{
    return describe_source(lines, &(Set){0}, source);
}

/* The words of a response file take its place. One with a space in it is lost. */
static char **with_response_files(char **arguments)
{
    Text joined;
    FILE *stream = text_open(&joined);
    for (char **word = arguments; *word; word++) {
        const char *contents =
            **word == '@' && device_code_is_file(*word + 1) ? text_read(*word + 1).data : NULL;
        for (char **part = contents ? words_split(contents, " \t\r\n\"'") : (char *[]){*word, NULL}; *part;
             part++)
            fprintf(stream, "%s\n", *part);
    }
    fclose(stream);
    return words_split(joined.data, "\n");
}

static bool has_ending(const char *word, const char *const *endings)
{
    const char *dot = strrchr(word, '.');
    return dot && is_one_of(dot, endings);
}

/* After -x LANGUAGE, a host compiler takes a file of any name for a source. nvcc's dry run names its own. */
static void describe_files(FILE *lines, Set *described, char **words, bool is_nvcc)
{
    bool has_language = false, is_nvccs = !is_nvcc && getenv(INSIDE_NVCC);
    for (char **word = words + 1; *word; word++) {
        const char *language = strcmp(word[-1], "-x") == 0 ? *word
                               : starts_with(*word, "-x")  ? *word + 2
                                                           : "";
        if (*language && !is_nvcc && !is_nvccs)
            has_language = strcmp(language, "none") != 0;
        if (!is_nvccs && is_one_of(word[-1], OUTPUT_OPTIONS))
            fprintf(lines, RECORD_OUTPUT " %s\n", *word);
        if (**word == '-' || *language || is_one_of(word[-1], TAKES_NO_SOURCE))
            continue;
        if (has_ending(*word, WORDS(".o"))) {
            if (!is_nvccs)
                fprintf(lines, RECORD_OBJECT " %s\n", *word);
        } else if (has_language || has_ending(*word, SOURCE_ENDINGS)) {
            describe_source(lines, described, *word);
        }
    }
}

static void describe_sources(FILE *lines, char **arguments, const char *dry_run)
{
    Set described = {0};
    describe_files(lines, &described, with_response_files(arguments), dry_run != NULL);
    for (const char *at = dry_run; at && (at = strstr(at, DRY_RUN_SOURCE));) {
        at += strlen(DRY_RUN_SOURCE);
        describe_source(lines, &described, strndup(at, strcspn(at, "\"")));
    }
}

static void describe_libraries(FILE *lines, char **arguments, const char *dry_run)
{
    Set libraries = {0};
    char **commands = words_split(dry_run ? dry_run : "", "\n");
    for (; *commands; commands++)
        if (strstr(*commands, DRY_RUN_LINK))
            linked_libraries_find(words_split(*commands, " \""), &libraries);
    if (!dry_run)
        linked_libraries_find(arguments + 1, &libraries);
    for (char **path = words_split(set_to_text(&libraries).data, "\n"); *path; path++)
        fprintf(lines, RECORD_LIBRARY " %s\n", *path);
}

static const char *find_definition(char **arguments, const char *name)
{
    const char *prefix = format("-D%s=", name);
    while (*arguments && !starts_with(*arguments, prefix))
        arguments++;
    return *arguments ? *arguments + strlen(prefix) : NULL;
}

/* Every nvcc has the host compiler preprocess the source, and tells it its own version. */
static bool describe_calling_nvcc(FILE *lines, char **arguments)
{
    const char *major = find_definition(arguments, "__CUDACC_VER_MAJOR__"),
               *minor = find_definition(arguments, "__CUDACC_VER_MINOR__"),
               *build = find_definition(arguments, "__CUDACC_VER_BUILD__");
    return major && minor && build && fprintf(lines, RECORD_TOOLKIT " %s.%s.%s\n", major, minor, build) > 0;
}

char *records_describe_call(char **arguments, const char *dry_run)
{
    bool compiles = true;
    for (char **word = arguments + 1; *word; word++)
        compiles &= !is_one_of(*word, COMPILES_NOTHING);
    Text text;
    FILE *lines = text_open(&text);
    if (compiles || (!dry_run && describe_calling_nvcc(lines, arguments))) {
        describe_sources(lines, arguments, dry_run);
        describe_libraries(lines, arguments, dry_run);
    }
    fclose(lines);
    return text.data;
}

static void describe_output(FILE *lines, Text printed)
{
    for (size_t at = 0, end; at < printed.length; at = end + 1) {
        const char *newline = memchr(printed.data + at, '\n', printed.length - at);
        end = newline ? (size_t)(newline - printed.data) : printed.length;
        if (at < KEPT_OUTPUT_BYTES || printed.length - at < KEPT_OUTPUT_BYTES)
            fprintf(lines, RECORD_PRINTED " %.*s\n",
                    (int)(end - at < KEPT_OUTPUT_BYTES ? end - at : KEPT_OUTPUT_BYTES), printed.data + at);
    }
}

void records_write_call(const char *lines, const char *purpose, const CompilerRun *run, bool isolated)
{
    const char *callers_purpose = callers_find_purpose();
    if (!purpose || strcmp(callers_purpose, "build") != 0)
        purpose = callers_purpose;
    Text text;
    FILE *record = text_open(&text);
    fprintf(record, "%s\n" RECORD_PURPOSE " %s\n", lines, purpose);
    if (run->status != 0)
        describe_output(record, run->printed[1].length ? run->printed[1] : run->printed[0]);
    fprintf(record, RECORD_END " %d %ld %ld %d", run->status, run->peak_memory, run->cpu_ms, isolated);
    fclose(record);
    append(text.data);
}

void records_write_cache_use(const char *use)
{
    append(format(RECORD_CACHE " %s", use));
}

void records_write_device_link(const char *sm, const char *module)
{
    append(format(RECORD_DEVICE_LINK " %s %s", sm, module));
}
