#include "runners/job/steps/compile_records.h"

#include "matrix/model/each.h"
#include "runners/job/steps/nvcc_dry_run.h"
#include "runners/shim/shim.h"

#include <stdio.h>

#define MAX_LINE_BYTES (2 * 1024 * 1024)

typedef enum {
    PATTERN_END,
    PATTERN_CACHE,
    PATTERN_TRY_COMPILE,
    PATTERN_COUNT,
} RecordPattern;

static const char *const PATTERNS[] = {
    [PATTERN_END] = "^" SHIM_RECORD_END " (\\d+) (\\d+) ([01]) (.*)",
    [PATTERN_CACHE] = "^" SHIM_RECORD_CACHE " (hit|miss|uncacheable) (.*)",
    [PATTERN_TRY_COMPILE] =
        "/(CompilerId(C|CXX|CUDA)|CMakeTmp|CMakeScratch|meson-private)(/|$)|/CMakeCUDACompilerABI\\.cu$"
        "|/CMakeFiles/Check\\w+/|^/dev/null$|/(conftest|flag_check)\\.c\\w*$",
};

static GRegex *regex_for(RecordPattern pattern)
{
    static GRegex *compiled[PATTERN_COUNT];
    if (!compiled[pattern])
        compiled[pattern] = g_regex_new(PATTERNS[pattern], G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return compiled[pattern];
}

/* Replaces `groups` with the groups of the first match. */
static gboolean match(RecordPattern pattern, const char *line, GStrv *groups)
{
    g_autoptr(GMatchInfo) info = NULL;
    if (!g_regex_match(regex_for(pattern), line, 0, &info))
        return FALSE;
    g_strfreev(*groups);
    *groups = g_match_info_fetch_all(info);
    return TRUE;
}

static gboolean is_try_compile(const char *path)
{
    return g_regex_match(regex_for(PATTERN_TRY_COMPILE), path, 0, NULL);
}

static void count_use(CacheCounts *counts, const char *line)
{
    g_auto(GStrv) groups = NULL;
    if (!match(PATTERN_CACHE, line, &groups) || is_try_compile(groups[2]))
        return;
    counts->hits += g_str_equal(groups[1], "hit");
    counts->misses += g_str_equal(groups[1], "miss");
    counts->uncacheable += g_str_equal(groups[1], "uncacheable");
}

GPtrArray *compile_records_read(const char *path, CacheCounts *counts)
{
    GPtrArray *compiles = g_ptr_array_new_with_free_func((GDestroyNotify)compile_free);
    FILE *records = fopen(path, "re");
    if (!records)
        return compiles;
    g_autofree char *line = g_malloc(MAX_LINE_BYTES);
    g_autoptr(NvccDryRun) run = nvcc_dry_run_new();
    while (fgets(line, MAX_LINE_BYTES, records)) {
        g_auto(GStrv) end = NULL;
        if (counts)
            count_use(counts, line);
        if (!match(PATTERN_END, line, &end)) {
            nvcc_dry_run_read_line(run, line);
            continue;
        }
        g_autoptr(Compile) compile = nvcc_dry_run_to_compile(run);
        nvcc_dry_run_free(run);
        run = nvcc_dry_run_new();
        if (!compile || is_try_compile(compile->source) || is_try_compile(end[4]))
            continue;
        compile->succeeded = g_str_equal(end[1], "0");
        compile->peak_memory = g_ascii_strtoll(end[2], NULL, 10) * 1024;
        compile->isolated = g_str_equal(end[3], "1");
        g_ptr_array_add(compiles, g_steal_pointer(&compile));
    }
    fclose(records);
    return compiles;
}

char *compile_records_explain_unisolated(const GPtrArray *compiles)
{
    EACH (const Compile, compile, compiles)
        if (compile->succeeded && !compile->isolated)
            return g_strdup_printf(
                "the compile of %s is not cached, and its bytes differ from run to run. This machine refuses "
                "namespaces inside the sandbox, so call nvcc without --run, and with a host compiler that no "
                "script wraps",
                compile->source);
    return NULL;
}
