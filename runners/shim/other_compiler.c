#include "runners/shim/other_compiler.h"

#include "runners/shim/isolation.h"
#include "runners/shim/record_format.h"
#include "runners/shim/records.h"

#include <stdlib.h>
#include <string.h>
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

static _Noreturn void run(const char *program, char **arguments)
{
    char *lines = records_describe_call(arguments, NULL);
    if (!*lines) {
        execv(program, arguments);
        die(program);
    }
    lines = format("%s%s", lines, describe_compiler(program, arguments));
    CompilerRun run = run_compiler(program, arguments);
    records_write_call(lines, NULL, &run, false);
    exit(run.status);
}

void other_compiler_run_if_called(char **arguments)
{
    if (arguments[1] && arguments[2] && strcmp(arguments[1], SHIM_OTHER_OPTION) == 0)
        run(arguments[2], arguments + 2);

    char *covered = realpath("/proc/self/exe", NULL);
    char *real = covered ? format("%s%s", in_wrapper_dir(WRAPPER_DIR_OTHER_COMPILERS), covered) : NULL;
    if (!real || access(real, X_OK) != 0)
        return;
    /* A compiler finds its other files from its own path. gcc takes that from argv[0], and clang does so only
     * when it is told to. */
    if (isolation_uncover(real, covered))
        run(covered, arguments);
    bool is_clang_driver =
        strcmp(family_of(real), "clang") == 0 && !(arguments[1] && starts_with(arguments[1], "-cc1"));
    run(real, is_clang_driver ? words_insert(arguments, 1, "-no-canonical-prefixes") : arguments);
}
