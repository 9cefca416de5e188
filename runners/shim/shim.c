/* The shim replaces nvcc in a cell. It records what each call is about to compile, and then runs the real
 * nvcc in isolation. There nvcc's process id and temporary names, which end up in the output, are always the
 * same. The shim wraps the host compilers too.
 *
 * The shim is static and uses only libc. runners/job/env/wrapper_dir.c and runners/job/env/compile_cache.c
 * write the folder that it reads, and runners/job/steps/compile_records.c reads the records that it
 * writes. */
#include "runners/shim/shim.h"

#include "runners/shim/cache.h"
#include "runners/shim/clang_call.h"
#include "runners/shim/device_code.h"
#include "runners/shim/device_link.h"
#include "runners/shim/dry_run.h"
#include "runners/shim/isolation.h"
#include "runners/shim/other_compiler.h"
#include "runners/shim/records.h"
#include "runners/shim/second_ptxas.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In a dry run, this comes before the path of each CUDA source. */
#define CUDA_SOURCE " --orig_src_path_name \""

static CompilerRun compile(const char *program, const CompilerCall *call)
{
    static const char *const NAMES[] = {
        [CACHE_HIT] = "hit", [CACHE_MISS] = "miss", [CACHE_UNCACHEABLE] = "uncacheable"};
    CacheResult result = CACHE_UNCACHEABLE;
    CompilerRun run =
        call->cacheable ? cache_compile(program, call, &result) : run_compiler(program, call->arguments);
    if (call->source)
        records_write_cache_use(NAMES[result]);
    return run;
}

static int wrap_host_compiler(char **arguments)
{
    bool is_nvccs = getenv(INSIDE_NVCC);
    const char *program = other_compiler_find_real(arguments[0]);
    const ClangCall *cuda = clang_call_prepare(program, arguments);
    arguments = cuda ? cuda->arguments : arguments;
    const char *lines =
        is_nvccs ? "" : format("%s%s", records_describe_call(arguments, NULL), cuda ? cuda->lines : "");
    CompilerCall call = !is_nvccs && cache_is_on() ? compiler_call_read(arguments, NULL)
                                                   : (CompilerCall){.arguments = arguments};
    if (!*lines && !call.source) {
        execv(program, arguments);
        die(arguments[0]);
    }
    CompilerRun run = compile(program, &call);
    if (cuda && run.status == 0)
        lines = format("%s%s", lines, clang_call_keep_device_code(cuda));
    records_write_call(lines, NULL, &run, cuda != NULL);
    return run.status;
}

static void pin_times_of_sources(Isolation isolation, const char *steps)
{
    Set sources = {0};
    for (const char *at = steps; (at = strstr(at, CUDA_SOURCE));) {
        at += strlen(CUDA_SOURCE);
        char *source = strndup(at, strcspn(at, "\""));
        if (!set_has(&sources, source))
            isolation_pin_time(isolation, source);
        set_add(&sources, source);
    }
}

/* Nothing reads this list of headers. Asking for it reorders nvcc's steps, and so changes the process ids
 * that end up in some symbols. Stored manifests hold the hashes of artifacts that were built in that order.
 */
static char **with_header_list(const CompilerCall *call)
{
    char **arguments = call->arguments;
    if (!call->cacheable || call->dependencies || !strstr(call->dry_run, CUDA_SOURCE))
        return arguments;
    char *added[] = {"-MD", "-MF", in_wrapper_dir(WRAPPER_DIR_TMPDIR "/headers"), NULL};
    for (char **word = added; *word; word++)
        arguments = words_insert(arguments, words_count(arguments), *word);
    return arguments;
}

static int wrap_nvcc(char **arguments)
{
    /* nvcc looks for its toolkit beside argv[0]. */
    char view[PATH_MAX] = "";
    if (readlink(in_wrapper_dir(WRAPPER_DIR_VIEW), view, sizeof view - 1) < 0)
        die(WRAPPER_DIR_VIEW);
    arguments[0] = format("%s/bin/nvcc", view);
    setenv(INSIDE_NVCC, "1", true);
    /* The build asks for a dry run. Make no record, which would list what is not compiled. */
    if (dry_run_has_option(arguments, "dryrun")) {
        execv(in_wrapper_dir(WRAPPER_DIR_REAL_NVCC), arguments);
        die("nvcc");
    }

    /* Given no host compiler, nvcc calls gcc. If gcc is a wrapper for clang, nvcc links with it too, and so
     * without the C++ library. So name clang++. */
    DryRun plan = dry_run(arguments);
    if (strstr(plan.steps, "\n#$ gcc ") && access(in_wrapper_dir("bin/clang++"), X_OK) == 0)
        arguments = words_insert(arguments, 1, format("-ccbin=%s", in_wrapper_dir("bin/clang++")));

    char *lines = format("%s\n%s", plan.steps, records_describe_call(arguments, plan.steps));
    DeviceCodeCopies *copies = device_code_prepare(plan.steps);
    Isolation isolation = isolation_begin(arguments, &plan);
    bool isolated = isolation != ISOLATION_NONE;
    if (isolation == ISOLATION_NAMESPACE)
        run_as_process_one();
    pin_times_of_sources(isolation, plan.steps);
    CompilerCall call = compiler_call_read(arguments, plan.steps);
    call.cacheable &= isolated && plan.whole;
    call.arguments = with_header_list(&call);
    if (!cache_is_on())
        call = (CompilerCall){.arguments = call.arguments};
    CompilerRun run = compile(in_wrapper_dir(WRAPPER_DIR_REAL_NVCC), &call);
    if (run.status == 0)
        lines = format("%s%s", lines, device_code_keep(copies));
    isolation_end(isolation);
    /* With --run the status is the program's, which may well fail where there is no card. */
    records_write_call(lines, dry_run_has_option(arguments, "run") ? "test" : NULL, &run, isolated);
    return run.status;
}

/* Opens any closed standard stream, since otherwise the shim's pipes would take its descriptor. */
static void fill_closed_streams(void)
{
    int nothing;
    do
        nothing = open("/dev/null", O_RDWR);
    while (nothing >= 0 && nothing <= STDERR_FILENO);
    close(nothing);
}

int main(int count, char **arguments)
{
    fill_closed_streams();
    other_compiler_stop_redirecting();
    const char *name = basename(arguments[0]);
    if (strcmp(name, PTXAS) == 0)
        second_ptxas_run_first(arguments);
    if (strcmp(name, NVLINK) == 0)
        device_link_run(arguments);
    if (strcmp(name, FATBINARY) == 0) {
        second_ptxas_forget_needless_calls();
        clang_call_run_fatbinary_if_asked(arguments);
        device_code_run_fatbinary(arguments);
    }
    other_compiler_run_if_called(arguments);
    other_compiler_uncover_own();
    return count > 2 && strcmp(arguments[1], SHIM_HOST_OPTION) == 0 ? wrap_host_compiler(arguments + 2)
                                                                    : wrap_nvcc(arguments);
}
