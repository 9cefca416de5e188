/* This library is loaded into the programs of a build step when the shim cannot be mounted over a host
 * compiler: see other_compiler.h. If the program is such a compiler, the library runs the shim in its place.
 *
 * It is linked with no C library, so that it loads with any version of glibc. */
#include "runners/shim/other_compiler.h"
#include "runners/shim/shim.h"

#include <alloca.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Without this option, a program that was built with gcc's ASan refuses to start after any other library. */
const char *asan_options(void) __asm__("__asan_default_options");

const char *asan_options(void)
{
    return "verify_asan_link_order=0";
}

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void redirect(int count, char **arguments)
{
    const char *wrapper_dir = getenv(WRAPPER_DIR_VARIABLE) ?: WRAPPER_DIR_MOUNT;
    char program[PATH_MAX] = "", path[3 * PATH_MAX];
    if (count < 1 || readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return;
    snprintf(path, sizeof path, "%s/" WRAPPER_DIR_UNCOVERED "%s", wrapper_dir, program);
    if (access(path, F_OK) != 0)
        return;

    snprintf(path, sizeof path, "%s/" WRAPPER_DIR_VIEW "/bin/nvcc", wrapper_dir);
    char **command = alloca((count + 3) * sizeof *command);
    command[0] = path;
    command[1] = SHIM_OTHER_OPTION;
    command[2] = (char *)getauxval(AT_EXECFN);
    memcpy(command + 3, arguments + 1, count * sizeof *command);
    execv(path, command);
}
