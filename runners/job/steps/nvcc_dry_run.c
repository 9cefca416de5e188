#include "runners/job/steps/nvcc_dry_run.h"

#include "matrix/model/each.h"

struct NvccDryRun {
    Compile *compile;
    GPtrArray *virtuals; /* the architectures that cicc compiles for */
    gboolean syntax_only;
};

typedef enum {
    PATTERN_TARGET,
    PATTERN_PREPROCESS,
    PATTERN_FRONT_END,
    PATTERN_SOURCE,
    PATTERN_CODE,
    PATTERN_IMAGE,
    PATTERN_VIRTUAL,
    PATTERN_SYNTAX_ONLY,
    PATTERN_COUNT,
} DryRunPattern;

static const char *const PATTERNS[] = {
    [PATTERN_TARGET] = "^#\\$ _TARGET_DIR_=targets/(\\w+)-linux",
    [PATTERN_PREPROCESS] = ("^#\\$ (\\S+) .*-D__CUDACC_VER_MAJOR__=(\\d+) -D__CUDACC_VER_MINOR__=(\\d+) "
                            "-D__CUDACC_VER_BUILD__=(\\d+)"),
    [PATTERN_FRONT_END] =
        "^#\\$ \\S*(?:cudafe\\+\\+|cicc)\"? (?|.*--(clang)_version=(\\d+)|.*--(gnu)_version=(\\d+))",
    [PATTERN_SOURCE] = "--orig_src_(?:path|file)_name \"([^\"]+)\"(?! --orig_src)",
    [PATTERN_CODE] = "^#\\$ ptxas .*-arch=sm_(\\w+)",
    [PATTERN_IMAGE] = "--image3=kind=(ptx|nvvm),sm=(\\w+)",
    [PATTERN_VIRTUAL] = "^#\\$ \\S*cicc\"? .* -arch compute_(\\w+)",
    [PATTERN_SYNTAX_ONLY] = "^#\\$ \\S*cicc\"? .* --device-syntax-only\\b",
};

static GRegex *regex_for(DryRunPattern pattern)
{
    static GRegex *compiled[PATTERN_COUNT];
    if (!compiled[pattern])
        compiled[pattern] = g_regex_new(PATTERNS[pattern], G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return compiled[pattern];
}

/* Replaces `groups` with the groups of the first match. */
static gboolean match(DryRunPattern pattern, const char *line, GStrv *groups)
{
    g_autoptr(GMatchInfo) info = NULL;
    if (!g_regex_match(regex_for(pattern), line, 0, &info))
        return FALSE;
    g_strfreev(*groups);
    *groups = g_match_info_fetch_all(info);
    return TRUE;
}

NvccDryRun *nvcc_dry_run_new(void)
{
    NvccDryRun *run = g_new0(NvccDryRun, 1);
    run->compile = compile_new();
    run->virtuals = g_ptr_array_new_with_free_func(g_free);
    return run;
}

void nvcc_dry_run_free(NvccDryRun *run)
{
    compile_free(run->compile);
    g_ptr_array_unref(run->virtuals);
    g_free(run);
}

static void read_images(Compile *compile, const char *line)
{
    g_autoptr(GMatchInfo) image = NULL;
    for (g_regex_match(regex_for(PATTERN_IMAGE), line, 0, &image); g_match_info_matches(image);
         g_match_info_next(image, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(image);
        if (g_str_equal(groups[1], "ptx"))
            compile_add_ptx(compile, groups[2]);
        else
            compile_add_code(compile, groups[2]);
    }
}

void nvcc_dry_run_read_line(NvccDryRun *run, const char *line)
{
    Compile *compile = run->compile;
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
        compile_add_code(compile, groups[1]);
    if (match(PATTERN_VIRTUAL, line, &groups))
        g_ptr_array_add(run->virtuals, g_strdup(groups[1]));
    run->syntax_only |= match(PATTERN_SYNTAX_ONLY, line, &groups);
    read_images(compile, line);
}

Compile *nvcc_dry_run_to_compile(const NvccDryRun *run)
{
    /* With -fdevice-syntax-only all the commands run, on kernels that were left empty. */
    if (!run->compile->source || !run->compile->host_family || run->syntax_only)
        return NULL;
    Compile *compile = compile_copy(run->compile);
    /* With -ptx or -optix-ir, what cicc writes is the result, and nothing assembles or packs it. */
    if (compile->code->len == 0 && compile->ptx->len == 0)
        EACH (const char, sm, run->virtuals)
            compile_add_ptx(compile, sm);
    return compile;
}
