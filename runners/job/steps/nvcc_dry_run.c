#include "runners/job/steps/nvcc_dry_run.h"

#include "matrix/model/each.h"
#include "runners/job/steps/line_patterns.h"

struct NvccDryRun {
    Compile *shared; /* what is the same for every source of the call */
    GPtrArray *sources;
    GPtrArray *virtuals;   /* the architectures that cicc compiles for */
    GHashTable *ptx_files; /* maps each file that cicc writes to its entry in `virtuals` */
    gboolean syntax_only;
};

static LinePattern target = {.text = "^#\\$ _TARGET_DIR_=targets/(\\w+)-linux"};
static LinePattern preprocess = {
    .text = "^#\\$ (\\S+) .*-D__CUDACC_VER_MAJOR__=(\\d+) -D__CUDACC_VER_MINOR__=(\\d+) "
            "-D__CUDACC_VER_BUILD__=(\\d+)"};
static LinePattern front_end = {
    .text = "^#\\$ \\S*(?:cudafe\\+\\+|cicc)\"? (?|.*--(clang)_version=(\\d+)|.*--(gnu)_version=(\\d+))"};
static LinePattern source_name = {.text = "--orig_src_(?:path|file)_name \"([^\"]+)\"(?! --orig_src)"};
static LinePattern assemble = {.text = "^#\\$ ptxas .*-arch=sm_(\\w+)"};
static LinePattern ptx_file = {.text = "\"([^\"]+\\.ptx)\""};
static LinePattern image = {.text = "--image3=kind=(ptx|nvvm),sm=(\\w+)"};
static LinePattern virtual_arch = {.text = "^#\\$ \\S*cicc\"? .* -arch compute_(\\w+)"};
static LinePattern syntax_only = {.text = "^#\\$ \\S*cicc\"? .* --device-syntax-only\\b"};
static LinePattern relocatable = {.text = "^#\\$ \\S*cicc\"? .* --device-c "};

NvccDryRun *nvcc_dry_run_new(void)
{
    NvccDryRun *run = g_new0(NvccDryRun, 1);
    run->shared = compile_new();
    run->sources = g_ptr_array_new_with_free_func(g_free);
    run->virtuals = g_ptr_array_new_with_free_func(g_free);
    run->ptx_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return run;
}

void nvcc_dry_run_free(NvccDryRun *run)
{
    compile_free(run->shared);
    g_ptr_array_unref(run->sources);
    g_ptr_array_unref(run->virtuals);
    g_hash_table_unref(run->ptx_files);
    g_free(run);
}

static void read_images(Compile *compile, const char *line)
{
    g_autoptr(GMatchInfo) found = NULL;
    for (g_regex_match(line_pattern_regex(&image), line, 0, &found); g_match_info_matches(found);
         g_match_info_next(found, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(found);
        if (g_str_equal(groups[1], "ptx"))
            compile_add_ptx(compile, groups[2]);
        else
            compile_add_code(compile, groups[2]);
    }
}

static void read_toolchain(Compile *compile, const char *line)
{
    g_auto(GStrv) groups = NULL;
    if (!compile->cpu && line_pattern_match(&target, line, &groups))
        compile->cpu = g_strdup(g_str_equal(groups[1], "sbsa") ? "aarch64" : groups[1]);
    if (!compile->toolkit && line_pattern_match(&preprocess, line, &groups)) {
        compile->host_program = g_shell_unquote(groups[1], NULL);
        compile->toolkit = g_strjoinv(".", groups + 2);
    }
    if (!compile->host_family && line_pattern_match(&front_end, line, &groups)) {
        int version = (int)g_ascii_strtoll(groups[2], NULL, 10);
        compile->host_family = g_strdup(g_str_equal(groups[1], "gnu") ? "gcc" : "clang");
        compile->host_version = g_strdup_printf("%d.%d", version / 10000, version / 100 % 100);
    }
}

/* cicc writes PTX for a virtual architecture, and ptxas makes machine code for a real one from that file. */
static void read_architectures(NvccDryRun *run, const char *line)
{
    g_auto(GStrv) groups = NULL;
    g_auto(GStrv) file = NULL;
    if (line_pattern_match(&virtual_arch, line, &groups)) {
        char *virtual_sm = g_strdup(groups[1]);
        g_ptr_array_add(run->virtuals, virtual_sm);
        if (line_pattern_match(&ptx_file, line, &file))
            g_hash_table_insert(run->ptx_files, g_strdup(file[1]), virtual_sm);
    } else if (line_pattern_match(&assemble, line, &groups)) {
        const char *virtual_sm =
            line_pattern_match(&ptx_file, line, &file) ? g_hash_table_lookup(run->ptx_files, file[1]) : NULL;
        /* The device link of -dlto, and a PTX file among the sources, show no cicc. */
        if (virtual_sm || !g_ptr_array_find_with_equal_func(run->shared->code, groups[1], g_str_equal, NULL))
            compile_add_code_from(run->shared, groups[1], virtual_sm ? virtual_sm : groups[1]);
    }
    read_images(run->shared, line);
}

void nvcc_dry_run_read_line(NvccDryRun *run, const char *line)
{
    g_auto(GStrv) groups = NULL;
    if (line_pattern_match(&source_name, line, &groups) &&
        !g_ptr_array_find_with_equal_func(run->sources, groups[1], g_str_equal, NULL))
        g_ptr_array_add(run->sources, g_strdup(groups[1]));
    run->syntax_only |= line_pattern_match(&syntax_only, line, NULL);
    run->shared->relocatable |= strstr(line, " --device-c ") && line_pattern_match(&relocatable, line, NULL);
    read_toolchain(run->shared, line);
    read_architectures(run, line);
}

static Compile *make_compile(const NvccDryRun *run, const char *source)
{
    const Compile *shared = run->shared;
    Compile *compile = compile_new();
    compile->source = g_strdup(source);
    compile->is_cuda = compile->own_toolkit = TRUE;
    compile->relocatable = shared->relocatable;
    compile->toolkit = g_strdup(shared->toolkit);
    compile->host_family = g_strdup(shared->host_family);
    compile->host_version = g_strdup(shared->host_version);
    compile->host_program = g_strdup(shared->host_program);
    compile->cpu = g_strdup(shared->cpu);
    for (guint i = 0; i < shared->code->len; i++)
        compile_add_code_from(compile, shared->code->pdata[i], shared->code_from->pdata[i]);
    /* With -ptx or -optix-ir, what cicc writes is the result, and nothing assembles or packs it. */
    const GPtrArray *ptx = shared->code->len + shared->ptx->len > 0 ? shared->ptx : run->virtuals;
    EACH (const char, sm, ptx)
        compile_add_ptx(compile, sm);
    return compile;
}

GPtrArray *nvcc_dry_run_to_compiles(const NvccDryRun *run)
{
    GPtrArray *compiles = g_ptr_array_new_with_free_func((GDestroyNotify)compile_free);
    /* With -fdevice-syntax-only all the commands run, on kernels that were left empty. */
    if (!run->shared->host_family || run->syntax_only)
        return compiles;
    EACH (const char, source, run->sources)
        g_ptr_array_add(compiles, make_compile(run, source));
    return compiles;
}
