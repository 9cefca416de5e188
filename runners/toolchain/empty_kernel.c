#include "runners/toolchain/empty_kernel.h"

#include "matrix/model/text.h"
#include "runners/toolchain/pair_probe.h"
#include "runners/toolchain/platform.h"
#include "runners/toolchain/probe_cache.h"

/* The native headers work for a cross compiler too. */
static const char SCRIPT[] =
    "for flag in \"${@:2}\"; do options+=(\"-Xcompiler=${flag//,/\\\\,}\"); done\n"
    "echo '__global__ void kernel() {}' > kernel.cu || exit\n"
    "\"$root/bin/nvcc\" -w -Wno-deprecated-gpu-targets -ccbin \"$1\" \"${options[@]}\" -target-dir "
    "\"$target\" -I \"$root/$headers\" "
    "-c kernel.cu > said 2>&1 && exit\n"
    "\"$@\" -E -dM -x c++ -include features.h /dev/null 2>&1 | grep '^#define __GLIBC_MINOR__'\n"
    "head -c 20000 said; echo; echo 'nvcc failed'\n";

typedef enum {
    CAUSE_MACHINE,        /* such as a kill, a full disk or an unreadable file */
    CAUSE_MISSING_HEADER, /* which may appear in a folder that the cache's key does not cover */
    CAUSE_SYNTAX,
} FailureCause;

/* The first error that the compiler reported at a line of a source or header, or NULL. */
static char *find_source_error(const char *output)
{
    return text_find("^(\\S.*?(?:\\(\\d+\\)|:\\d+(?::\\d+)?): (?:fatal )?error:.{1,300})", output);
}

/* gcc and clang call an error fatal if they cannot open, read or write a file. */
static FailureCause classify(const char *error)
{
    if (!error)
        return CAUSE_MACHINE;
    if (!strstr(error, ": fatal error:"))
        return CAUSE_SYNTAX;
    return strstr(error, "No such file") || strstr(error, "file not found") ? CAUSE_MISSING_HEADER
                                                                            : CAUSE_MACHINE;
}

char *empty_kernel_explain(const ToolchainSettings *settings, const Toolkit *toolkit,
                           const Compiler *compiler, gboolean *permanent)
{
    g_autofree char *cache_key = pair_probe_key(settings, SCRIPT, toolkit, compiler);
    g_autoptr(json_t) kept = probe_cache_lookup(settings->folder, cache_key);
    g_autofree char *raw =
        kept ? g_strdup(json_string_value(kept)) : pair_probe_run(settings, SCRIPT, toolkit, compiler);
    if (!raw)
        return NULL;
    g_autofree char *output = g_utf8_make_valid(raw, -1);
    g_autofree char *error = find_source_error(output);
    FailureCause cause = classify(error);
    *permanent = cause != CAUSE_MACHINE;
    if (!kept && (cause == CAUSE_SYNTAX || !*output)) {
        kept = json_string(output);
        probe_cache_store(settings->folder, cache_key, kept);
    }
    if (!*output)
        return NULL;

    g_autofree char *minor = text_find("^#define __GLIBC_MINOR__ (\\d+)", output);
    g_autofree char *first_line = text_find("^([^#\\s].{0,300})", output);
    gboolean cross = platform_find(compiler->cpu) != platform_native();
    return g_strdup_printf("CUDA %s cannot compile an empty kernel with %s%s%s and its glibc%s%s (%s)",
                           toolkit->release, compiler->name, cross ? " for " : "", cross ? compiler->cpu : "",
                           minor ? " 2." : "", minor ? minor : "", error ? error : first_line);
}
