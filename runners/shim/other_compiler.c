#include "runners/shim/other_compiler.h"

#include "runners/shim/clang_call.h"
#include "runners/shim/isolation.h"
#include "runners/shim/record_format.h"
#include "runners/shim/records.h"
#include "runners/shim/shim.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *family_of(const char *program)
{
    const char *name = basename(program);
    if (strstr(name, "clang"))
        return "clang";
    return starts_with(name, "icc") || starts_with(name, "icp") || starts_with(name, "icx") ||
                   starts_with(name, "nvc")
               ? name
               : "gcc";
}

static char *describe_compiler(const char *program, char **arguments)
{
    char *version = ask_program(program, (char *[]){arguments[0], "-dumpfullversion", "-dumpversion", NULL});
    /* clang compiles for any CPU, so the question needs the call's own options. */
    char *target = ask_program(program, words_insert(arguments, 1, "-dumpmachine"));
    return format(RECORD_HOST " %s %s %.*s %s\n", family_of(program), *version ? version : "unknown",
                  (int)strcspn(target, "- "), target, arguments[0]);
}

/* nvcc's own record covers its steps for a CUDA source. Their process ids also end up in its output. */
static bool is_step_of_cuda_compile(char **arguments)
{
    bool is_step = false;
    for (char **word = arguments + 1; *word; word++)
        is_step |= strcmp(*word, "-E") == 0 || strstr(*word, ".cudafe1.cpp");
    return is_step && getenv(INSIDE_NVCC);
}

static _Noreturn void run(const char *program, char **arguments)
{
    const ClangCall *cuda = clang_call_prepare(program, arguments);
    arguments = cuda ? cuda->arguments : arguments;
    const char *lines = is_step_of_cuda_compile(arguments) ? "" : records_describe_call(arguments, NULL);
    lines = format("%s%s", lines, cuda ? cuda->lines : "");
    if (!*lines) {
        execv(program, arguments);
        die(program);
    }
    lines = format("%s%s", lines, describe_compiler(program, arguments));
    CompilerRun run = run_compiler(program, arguments);
    if (cuda && run.status == 0)
        lines = format("%s%s", lines, clang_call_keep_device_code(cuda));
    records_write_call(lines, NULL, &run, cuda != NULL);
    exit(run.status);
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

const char *other_compiler_find_real(const char *path)
{
    char *covered = realpath(path, NULL);
    char *real = covered ? format("%s%s", in_wrapper_dir(WRAPPER_DIR_OTHER_COMPILERS), covered) : NULL;
    struct stat status;
    return real && stat(real, &status) == 0 && !is_same_file(covered, &status) ? real : path;
}

void other_compiler_uncover_own(void)
{
    static const char *const LINKS[] = {WRAPPER_DIR_COVERED_CC, WRAPPER_DIR_COVERED_CXX, NULL};
    for (const char *const *link = LINKS; *link; link++) {
        const char *covered = realpath(in_wrapper_dir(*link), NULL);
        const char *real = covered ? other_compiler_find_real(covered) : NULL;
        if (real != covered)
            isolation_uncover(real, covered);
    }
}

void other_compiler_stop_redirecting(void)
{
    char *libraries = getenv("LD_PRELOAD"), *others = NULL;
    if (!libraries || !strstr(libraries, VIEW_REDIRECT))
        return;
    for (const char *library = strtok(strdup(libraries), ": "); library; library = strtok(NULL, ": "))
        if (!strstr(library, VIEW_REDIRECT))
            others = others ? format("%s:%s", others, library) : format("%s", library);
    if (others)
        setenv("LD_PRELOAD", others, true);
    else
        unsetenv("LD_PRELOAD");
}

void other_compiler_run_if_called(char **arguments)
{
    if (arguments[1] && arguments[2] && strcmp(arguments[1], SHIM_OTHER_OPTION) == 0)
        run(arguments[2], arguments + 2);

    const char *self = "/proc/self/exe", *real = other_compiler_find_real(self);
    if (real == self)
        return;
    /* A compiler finds its other files from its own path. The system's gcc takes that from argv[0]. Others
     * must run from their own place, though clang can be told to do as gcc does. */
    const char *covered = realpath(self, NULL), *family = family_of(real);
    if ((strcmp(family, "gcc") != 0 || !starts_with(covered, "/usr/bin/")) &&
        isolation_uncover(real, covered))
        run(covered, arguments);
    bool is_clang_driver =
        strcmp(family, "clang") == 0 && !(arguments[1] && starts_with(arguments[1], "-cc1"));
    run(real, is_clang_driver ? words_insert(arguments, 1, "-no-canonical-prefixes") : arguments);
}
