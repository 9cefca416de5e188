#include "runners/shim/clang_call.h"

#include "runners/shim/device_code.h"
#include "runners/shim/dry_run.h"
#include "runners/shim/record_format.h"
#include "runners/shim/records.h"
#include "runners/shim/second_ptxas.h"
#include "runners/shim/shim.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOLDER_VARIABLE "HEDDLE_FAT_BINARIES"
#define VERSION_MACRO "#define CUDA_VERSION "

/* This only spares other calls the dry run, which decides. */
static bool may_be_cuda(const char *program, char **arguments)
{
    if (!strstr(basename(program), "clang") || !arguments[1] || starts_with(arguments[1], "-cc1") ||
        getenv(INSIDE_NVCC))
        return false;
    for (char **word = arguments + 1; *word; word++) {
        const char *dot = strrchr(*word, '.');
        if (**word == '@' || (dot && strcmp(dot, ".cu") == 0) || strcmp(*word, "cuda") == 0 ||
            strcmp(*word, "-xcuda") == 0 || strcmp(*word, "--language=cuda") == 0)
            return true;
    }
    return false;
}

/* The build's own options come later, and so count over these. Heddle has seen that this clang works with
 * the toolkit, so the warning that the toolkit is newer must not fail a build with -Werror. */
static char **with_toolkit(char **arguments, const char *view)
{
    if (access(format("%s/" VIEW_CLANG_HEADERS, view), F_OK) != 0)
        return arguments;
    arguments = words_insert(arguments, 1, format("--cuda-path=%s", view));
    arguments = words_insert(arguments, 2, format("-idirafter%s/" VIEW_CLANG_HEADERS, view));
    return words_insert(arguments, 3, "-Wno-unknown-cuda-version");
}

/* clang itself names only the releases that it knows. */
static void describe_toolkit(FILE *lines, const char *toolkit, const char *view)
{
    const char *header = toolkit ? text_read(format("%s/include/cuda.h", toolkit)).data : NULL;
    const char *macro = header ? strstr(header, VERSION_MACRO) : NULL;
    if (!macro)
        return;
    long version = strtol(macro + strlen(VERSION_MACRO), NULL, 10);
    bool own = starts_with(format("%s/", toolkit), format("%s/", view));
    fprintf(lines, RECORD_TOOLKIT " %ld.%ld%s\n", version / 1000, version % 1000 / 10,
            own ? " " RECORD_OWN_TOOLKIT : "");
}

static void describe_source(FILE *lines, const CudaSource *source)
{
    const char *path = records_describe_source(lines, source->path);
    for (const DevicePass *pass = source->passes; path && pass; pass = pass->next) {
        if (pass->assembled)
            fprintf(lines, RECORD_CLANG_PASS " sm_%s %s\n", pass->sm, path);
        if (pass->is_ptx && (pass->packed || !pass->assembled))
            fprintf(lines, RECORD_CLANG_PASS " compute_%s %s\n", pass->sm, path);
    }
}

static char *describe(const ClangCall *call, const char *view)
{
    const ClangJobs *jobs = &call->jobs;
    if (!jobs->sources)
        return "";
    Text text;
    FILE *lines = text_open(&text);
    if (jobs->version && jobs->cpu)
        fprintf(lines, RECORD_HOST " clang %s %s %s\n", jobs->version, jobs->cpu, call->arguments[0]);
    describe_toolkit(lines, jobs->toolkit, view);
    for (const CudaSource *source = jobs->sources; source; source = source->next)
        describe_source(lines, source);
    fclose(lines);
    return text.data;
}

ClangCall *clang_call_prepare(const char *program, char **arguments)
{
    char view[PATH_MAX] = "";
    if (!may_be_cuda(program, arguments) ||
        readlink(in_wrapper_dir(WRAPPER_DIR_VIEW), view, sizeof view - 1) < 0)
        return NULL;
    ClangCall *call = new_zeroed(sizeof *call);
    *call = (ClangCall){.arguments = with_toolkit(arguments, view), .lines = ""};
    if (is_one_of("-###", (const char *const *)arguments))
        return call;
    call->jobs = clang_jobs_read(dry_run_of_clang(program, call->arguments));
    if (call->jobs.has_jobs && !call->jobs.is_cuda)
        return NULL;
    call->lines = describe(call, view);
    call->copies = call->jobs.sources ? mkdtemp(in_wrapper_dir(WRAPPER_DIR_DEVICE_CODE "/XXXXXX")) : NULL;
    second_ptxas_prepare(call->copies);
    if (call->copies && call->jobs.links)
        setenv(FOLDER_VARIABLE, call->copies, true);
    /* ptxas puts the modification times of sources and headers into line tables. */
    if (call->jobs.line_tables && !getenv(WRAPPER_DIR_VARIABLE))
        run_with_library(VIEW_PRELOAD);
    return call;
}

char *clang_call_keep_device_code(const ClangCall *call)
{
    second_ptxas_run();
    Text text;
    FILE *lines = text_open(&text);
    int count = 0;
    for (const CudaSource *source = call->jobs.sources; source && call->copies; source = source->next) {
        int number = call->jobs.links ? source->fat_binary : ++count;
        char *copy = format("%s/%d", call->copies, number), *path = realpath(source->path, NULL);
        bool kept = call->jobs.links ? access(copy, F_OK) == 0
                                     : source->output && device_code_copy_file(source->output, copy);
        if (kept && path && !strchr(path, '\n'))
            fprintf(lines, RECORD_DEVICE_CODE " %s/%d %s\n", basename(call->copies), number, path);
    }
    fclose(lines);
    return text.data;
}

void clang_call_run_fatbinary_if_asked(char **arguments)
{
    const char *folder = getenv(FOLDER_VARIABLE);
    if (!folder)
        return;
    CompilerRun run = run_compiler(in_wrapper_dir(WRAPPER_DIR_TOOLKIT "/bin/" FATBINARY), arguments);
    /* clang runs one command at a time, so the copies are numbered in the order of its dry run. */
    int number = 1;
    while (access(format("%s/%d", folder, number), F_OK) == 0)
        number++;
    for (char **word = arguments + 1; *word && run.status == 0; word++)
        if (strcmp(word[-1], "--create") == 0)
            device_code_copy_file(*word, format("%s/%d", folder, number));
    exit(run.status);
}
