#include "runners/job/steps/compile_records.h"

#include "matrix/model/each.h"
#include "runners/shim/shim.h"

#include <stdio.h>

#define MAX_LINE_BYTES (2 * 1024 * 1024)

typedef enum {
    PATTERN_TARGET,
    PATTERN_PREPROCESS,
    PATTERN_FRONT_END,
    PATTERN_SOURCE,
    PATTERN_CODE,
    PATTERN_IMAGE,
    PATTERN_VIRTUAL,
    PATTERN_SYNTAX_ONLY,
    PATTERN_END,
    PATTERN_CACHE,
    PATTERN_TRY_COMPILE,
    PATTERN_COUNT,
} RecordPattern;

static const char *const PATTERNS[] = {
    [PATTERN_TARGET] = "^#\\$ _TARGET_DIR_=targets/(\\w+)-linux",
    [PATTERN_PREPROCESS] = "^#\\$ (\\S+) .*-D__CUDACC_VER_MAJOR__=(\\d+) -D__CUDACC_VER_MINOR__=(\\d+) "
                           "-D__CUDACC_VER_BUILD__=(\\d+)",
    [PATTERN_FRONT_END] =
        "^#\\$ \\S*(?:cudafe\\+\\+|cicc)\"? (?|.*--(clang)_version=(\\d+)|.*--(gnu)_version=(\\d+))",
    [PATTERN_SOURCE] = "--orig_src_(?:path|file)_name \"([^\"]+)\"(?! --orig_src)",
    [PATTERN_CODE] = "^#\\$ ptxas .*-arch=sm_(\\w+)",
    [PATTERN_IMAGE] = "--image3=kind=(ptx|nvvm),sm=(\\w+)",
    [PATTERN_VIRTUAL] = "^#\\$ \\S*cicc\"? .* -arch compute_(\\w+)",
    [PATTERN_SYNTAX_ONLY] = "^#\\$ \\S*cicc\"? .* --device-syntax-only\\b",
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

static Compile *compile_new(void)
{
    Compile *compile = g_new0(Compile, 1);
    compile->code = g_ptr_array_new_with_free_func(g_free);
    compile->ptx = g_ptr_array_new_with_free_func(g_free);
    return compile;
}

static void compile_free(Compile *compile)
{
    g_free(compile->source);
    g_free(compile->toolkit);
    g_free(compile->host_family);
    g_free(compile->host_version);
    g_free(compile->host_program);
    g_free(compile->cpu);
    g_ptr_array_unref(compile->code);
    g_ptr_array_unref(compile->ptx);
    g_free(compile);
}

static void add_once(GPtrArray *texts, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, g_strdup(text));
}

static void read_images(Compile *compile, const char *line)
{
    g_autoptr(GMatchInfo) image = NULL;
    for (g_regex_match(regex_for(PATTERN_IMAGE), line, 0, &image); g_match_info_matches(image);
         g_match_info_next(image, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(image);
        add_once(g_str_equal(groups[1], "ptx") ? compile->ptx : compile->code, groups[2]);
    }
}

static void read_command(Compile *compile, GPtrArray *virtuals, const char *line)
{
    g_auto(GStrv) groups = NULL;
    if (!compile->cpu && match(PATTERN_TARGET, line, &groups))
        compile->cpu = g_strdup(g_str_equal(groups[1], "sbsa") ? "aarch64" : groups[1]);
    if (!compile->toolkit && match(PATTERN_PREPROCESS, line, &groups)) {
        compile->host_program = g_shell_unquote(groups[1], NULL);
        compile->toolkit = g_strjoinv(".", groups + 2);
    }
    if (!compile->host_family && match(PATTERN_FRONT_END, line, &groups)) {
        int version = (int)g_ascii_strtoll(groups[2], NULL, 10);
        compile->host_family = g_strdup(g_str_equal(groups[1], "gnu") ? "gcc" : "clang");
        compile->host_version = g_strdup_printf("%d.%d", version / 10000, version / 100 % 100);
    }
    if (!compile->source && match(PATTERN_SOURCE, line, &groups))
        compile->source = g_strdup(groups[1]);
    if (match(PATTERN_CODE, line, &groups))
        add_once(compile->code, groups[1]);
    if (match(PATTERN_VIRTUAL, line, &groups))
        add_once(virtuals, groups[1]);
    read_images(compile, line);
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
    g_autoptr(GPtrArray) virtuals = g_ptr_array_new_with_free_func(g_free);
    Compile *compile = compile_new();
    gboolean syntax_only = FALSE;
    while (fgets(line, MAX_LINE_BYTES, records)) {
        g_auto(GStrv) end = NULL;
        if (counts)
            count_use(counts, line);
        if (!match(PATTERN_END, line, &end)) {
            read_command(compile, virtuals, line);
            syntax_only |= g_regex_match(regex_for(PATTERN_SYNTAX_ONLY), line, 0, NULL);
            continue;
        }
        /* With -ptx or -optix-ir, what cicc writes is the result, and nothing assembles or packs it. */
        if (compile->code->len == 0 && compile->ptx->len == 0)
            EACH (const char, sm, virtuals)
                add_once(compile->ptx, sm);
        g_ptr_array_set_size(virtuals, 0);
        compile->succeeded = g_str_equal(end[1], "0");
        compile->peak_memory = g_ascii_strtoll(end[2], NULL, 10) * 1024;
        compile->isolated = g_str_equal(end[3], "1");
        /* With -fdevice-syntax-only all the steps run, on kernels that were left empty. */
        if (compile->source && compile->host_family && !syntax_only && !is_try_compile(compile->source) &&
            !is_try_compile(end[4]))
            g_ptr_array_add(compiles, compile);
        else
            compile_free(compile);
        compile = compile_new();
        syntax_only = FALSE;
    }
    compile_free(compile);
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

json_t *compile_to_json(const Compile *compile)
{
    g_autofree char *host = g_strjoin(" ", compile->host_family, compile->host_version, NULL);
    return json_pack("{so so ss so so so sI sb sb}", "source", encode_text(compile->source), "toolkit",
                     encode_text(compile->toolkit), "host_compiler", host, "cpu", encode_text(compile->cpu),
                     "code", encode_list(compile->code, (Encoder)encode_text), "ptx",
                     encode_list(compile->ptx, (Encoder)encode_text), "peak_memory",
                     (json_int_t)compile->peak_memory, "succeeded", compile->succeeded, "isolated",
                     compile->isolated);
}
