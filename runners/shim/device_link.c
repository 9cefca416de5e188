#include "runners/shim/device_link.h"

#include "runners/shim/device_code.h"
#include "runners/shim/record_format.h"
#include "runners/shim/records.h"
#include "runners/shim/run_compiler.h"
#include "runners/shim/second_ptxas.h"
#include "runners/shim/shim.h"
#include "runners/shim/unmarked_spills.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LTO_OPTIONS ((const char *const[]){"-dlto", "--dlto", "-lto", "--link-time-opt", NULL})
/* In the file that --register-link-binaries names. */
#define MODULE_COUNT "#define NUM_PRELINKED_OBJECTS "
#define MODULE_START "DEFINE_REGISTER_FUNC("

/* With link-time optimisation, nvlink holds the assembler. */
static bool runs_assembler(char **arguments)
{
    while (*arguments && !is_one_of(*arguments, LTO_OPTIONS))
        arguments++;
    return *arguments;
}

static void keep(char **arguments)
{
    const char *output = second_ptxas_find_output(arguments);
    Text cubin = output && device_code_is_file(output) ? text_read(output) : (Text){0};
    if (!cubin.data || !memmem(cubin.data, cubin.length, ".text.", strlen(".text.")))
        return;
    /* Many programs of a build may link the same code. One copy is enough. */
    char *folder = in_wrapper_dir(format(WRAPPER_DIR_DEVICE_CODE "/" DEVICE_LINK_PREFIX "%" PRIx64,
                                         record_hash(cubin.data, cubin.length)));
    if (mkdir(folder, 0700) != 0)
        return;
    text_write(format("%s/" DEVICE_LINK_CUBIN, folder), cubin);
    if (runs_assembler(arguments) && unmarked_spills_are_possible(cubin.data, cubin.length))
        second_ptxas_repeat(NVLINK, arguments, "-Xptxas=-v", format("%s/" PTXAS_REPORT, folder));
}

static const char *find_value(char **arguments, const char *prefix)
{
    while (*arguments && !starts_with(*arguments, prefix))
        arguments++;
    return *arguments ? *arguments + strlen(prefix) : NULL;
}

/* nvlink lists the modules that it was given, even those with no code for its architecture. With --threads,
 * only one of nvcc's links may write the list, or several at once. */
static void record_modules(char **arguments)
{
    const char *sm = find_value(arguments, "--arch=sm_") ?: find_value(arguments, "-arch=sm_") ?: find_value(arguments, "sm_");
    const char *path = find_value(arguments, "--register-link-binaries=");
    const char *list = path ? text_read(path).data : NULL;
    if (!sm)
        return;
    long missing =
        list && starts_with(list, MODULE_COUNT) ? strtol(list + strlen(MODULE_COUNT), NULL, 10) : -1;
    for (const char *at = list; at && (at = strstr(at, MODULE_START)) && strchr(at, ')'); missing--) {
        at += strlen(MODULE_START);
        records_write_device_link(sm, strndup(at, strcspn(at, ")")));
    }
    if (missing != 0 || !strchr(list, '\n'))
        records_write_device_link(sm, RECORD_ANY_MODULE);
}

_Noreturn void device_link_run(char **arguments)
{
    CompilerRun run = run_compiler(in_wrapper_dir(WRAPPER_DIR_TOOLKIT "/bin/" NVLINK), arguments);
    if (run.status == 0) {
        record_modules(arguments);
        keep(arguments);
    }
    exit(run.status);
}
