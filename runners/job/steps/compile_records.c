#include "runners/job/steps/compile_records.h"

#include "matrix/model/each.h"
#include "runners/job/steps/compiled_code.h"
#include "runners/job/steps/line_patterns.h"
#include "runners/job/steps/link_records.h"
#include "runners/job/steps/nvcc_dry_run.h"
#include "runners/shim/record_format.h"

#include <stdio.h>

#define MAX_LINE_BYTES (2 * 1024 * 1024)
/* Of the output of all failed compiles. The first ones are those that a verdict quotes. */
#define MAX_OUTPUT_BYTES (64L * 1024 * 1024)

static LinePattern end_line = {.text = "^" RECORD_END " (\\d+) (\\d+) (\\d+) ([01]) (.*)"};
static LinePattern cache_line = {.text = "^" RECORD_CACHE " (hit|miss|uncacheable) (.*)"};
static LinePattern source_line = {.text = "^" RECORD_SOURCE " ([0-9a-f]+) (.+)"};
static LinePattern host_line = {.text = "^" RECORD_HOST " (\\S+) (\\w+(?:\\.\\d+)?)\\S* (\\S*) (.+)"};
static LinePattern toolkit_line = {.text = "^" RECORD_TOOLKIT " (\\S+) ?(.*)"};
static LinePattern clang_line = {.text = "^" RECORD_CLANG_PASS " (sm|compute)_(\\w+) (.+)"};
static LinePattern library_line = {.text = "^" RECORD_LIBRARY " (.+)"};
static LinePattern purpose_line = {.text = "^" RECORD_PURPOSE " (\\w+)"};

/* A probe's source or folder. These are known even where no configure step is among the callers. */
static LinePattern probe_path = {
    .text = "/(CompilerId(C|CXX|CUDA)|CMakeTmp|CMakeScratch|meson-private)(/|$)|/CMakeCUDACompilerABI\\.cu$"
            "|/CMakeFiles/Check\\w+/|^/dev/null$|/(conftest|flag_check)\\.c\\w*$"};
/* What nvcc hands to the host compiler on the way. */
static LinePattern intermediate_path = {.text = "/tmpxft_[^/]*$|\\.cudafe1\\.cpp$"};

/* The record that is being read. */
typedef struct {
    NvccDryRun *dry_run;
    CompiledCode *compiled;
    GPtrArray *sources; /* a Compile for each source line, with its source, hash and what clang made */
    GPtrArray *libraries;
    GStrv host, toolkit, purpose; /* the groups of those lines, or NULL */
    GString *output;
} Call;

static Call *call_new(const char *records)
{
    Call *call = g_new(Call, 1);
    *call = (Call){.dry_run = nvcc_dry_run_new(),
                   .compiled = compiled_code_new(records),
                   .sources = g_ptr_array_new_with_free_func((GDestroyNotify)compile_free),
                   .libraries = g_ptr_array_new_with_free_func(g_free),
                   .output = g_string_new(NULL)};
    return call;
}

static void call_free(Call *call)
{
    nvcc_dry_run_free(call->dry_run);
    compiled_code_free(call->compiled);
    g_ptr_array_unref(call->sources);
    g_ptr_array_unref(call->libraries);
    g_strfreev(call->host);
    g_strfreev(call->toolkit);
    g_strfreev(call->purpose);
    g_string_free(call->output, TRUE);
    g_free(call);
}

static gboolean is_probe(const char *path)
{
    return line_pattern_match(&probe_path, path, NULL);
}

static gboolean has_purpose(const Call *call, const char *purpose)
{
    return call->purpose && g_str_equal(call->purpose[1], purpose);
}

static void count_use(CacheCounts *counts, const char *line)
{
    g_auto(GStrv) groups = NULL;
    if (!line_pattern_match(&cache_line, line, &groups) || is_probe(groups[2]))
        return;
    counts->hits += g_str_equal(groups[1], "hit");
    counts->misses += g_str_equal(groups[1], "miss");
    counts->uncacheable += g_str_equal(groups[1], "uncacheable");
}

/* `pass` has the groups of a clang_line. Its source is in an earlier line. */
static void add_clang_pass(const Call *call, GStrv pass)
{
    EACH (Compile, compile, call->sources) {
        if (!g_str_equal(compile->source, pass[3]))
            continue;
        compile->is_cuda = compile->by_clang = TRUE;
        if (g_str_equal(pass[1], "sm"))
            compile_add_code(compile, pass[2]);
        else
            compile_add_ptx(compile, pass[2]);
    }
}

static void read_line(Call *call, const char *line, gint64 *output_budget)
{
    g_auto(GStrv) groups = NULL;
    if (g_str_has_prefix(line, "#$ ")) {
        nvcc_dry_run_read_line(call->dry_run, line);
    } else if (g_str_has_prefix(line, RECORD_PRINTED " ")) {
        if ((*output_budget -= (gint64)strlen(line)) > 0)
            g_string_append(call->output, line + strlen(RECORD_PRINTED " "));
    } else if (line_pattern_match(&source_line, line, &groups)) {
        Compile *compile = compile_new();
        compile->source_hash = g_ascii_strtoull(groups[1], NULL, 16);
        compile->source = g_strdup(groups[2]);
        g_ptr_array_add(call->sources, compile);
    } else if (line_pattern_match(&clang_line, line, &groups)) {
        add_clang_pass(call, groups);
    } else if (line_pattern_match(&library_line, line, &groups)) {
        g_ptr_array_add(call->libraries, g_strdup(groups[1]));
    } else {
        compiled_code_read_line(call->compiled, line);
        line_pattern_match(&host_line, line, &call->host);
        line_pattern_match(&toolkit_line, line, &call->toolkit);
        line_pattern_match(&purpose_line, line, &call->purpose);
    }
}

static gboolean has_same_source(gconstpointer a, gconstpointer b)
{
    return g_str_equal(((const Compile *)a)->source, ((const Compile *)b)->source);
}

/* The sources of which nvcc's dry run shows no device code are clang's, or are for the host alone. */
static GPtrArray *list_compiles(const Call *call)
{
    GPtrArray *compiles = nvcc_dry_run_to_compiles(call->dry_run);
    EACH (Compile, named, call->sources) {
        guint at;
        if (g_ptr_array_find_with_equal_func(compiles, named, has_same_source, &at)) {
            ((Compile *)compiles->pdata[at])->source_hash = named->source_hash;
            continue;
        }
        if (call->host) {
            named->host_family = g_strdup(call->host[1]);
            named->host_version = g_strdup(call->host[2]);
            named->cpu = *call->host[3] ? g_strdup(call->host[3]) : NULL;
            named->host_program = g_strdup(call->host[4]);
        }
        named->toolkit = call->toolkit ? g_strdup(call->toolkit[1]) : NULL;
        named->own_toolkit = call->toolkit && g_strcmp0(call->toolkit[2], RECORD_OWN_TOOLKIT) == 0;
        if (!line_pattern_match(&intermediate_path, named->source, NULL))
            g_ptr_array_add(compiles, compile_ref(named));
    }
    return compiles;
}

static gboolean is_named_in_output(const Call *call, const Compile *compile)
{
    const char *slash = strrchr(compile->source, '/');
    return strstr(call->output->str, slash ? slash + 1 : compile->source) != NULL;
}

/* `end` has the groups of the record's last line. */
static void add_call(CompileRecords *records, LinkRecords *links, const Call *call, GStrv end)
{
    if (has_purpose(call, "configure") || is_probe(end[5]))
        return;
    gboolean succeeded = g_str_equal(end[1], "0"), names_any = FALSE;
    g_autoptr(GPtrArray) compiles = list_compiles(call);
    EACH (const Compile, compile, compiles)
        names_any |= !succeeded && is_named_in_output(call, compile);
    gboolean only_probes = compiles->len > 0;
    EACH (Compile, compile, compiles) {
        only_probes &= is_probe(compile->source);
        /* If one of several sources failed, nothing is known of the others. */
        if (is_probe(compile->source) || (names_any && !is_named_in_output(call, compile)))
            continue;
        compile->succeeded = succeeded;
        compile->peak_memory = g_ascii_strtoll(end[2], NULL, 10) * 1024;
        compile->cpu_ms = g_ascii_strtoll(end[3], NULL, 10);
        compile->isolated = g_str_equal(end[4], "1");
        compile->is_test = has_purpose(call, "test");
        compile->output = succeeded ? NULL : g_strdup(call->output->str);
        compile->device_code = compiled_code_load(call->compiled, compile->source);
        compile_records_add(records, compile_ref(compile));
    }
    if (!only_probes && !has_purpose(call, "test"))
        link_records_add_call(links, compiles, end[5], succeeded ? NULL : call->output->str);
    if (!succeeded || only_probes)
        return;
    EACH (const char, library, call->libraries)
        g_ptr_array_add(records->libraries, g_strdup(library));
}

CompileRecords *compile_records_read(const char *path, CacheCounts *counts)
{
    CompileRecords *records = compile_records_new();
    FILE *file = fopen(path, "re");
    if (!file)
        return records;
    g_autofree char *line = g_malloc(MAX_LINE_BYTES);
    gint64 output_budget = MAX_OUTPUT_BYTES;
    Call *call = call_new(path);
    g_autoptr(LinkRecords) links = link_records_new();
    while (fgets(line, MAX_LINE_BYTES, file)) {
        g_auto(GStrv) end = NULL;
        if (counts)
            count_use(counts, line);
        if (!line_pattern_match(&end_line, line, &end)) {
            link_records_read_line(links, line);
            read_line(call, line, &output_budget);
            continue;
        }
        add_call(records, links, call, end);
        link_records_end_call(links);
        call_free(call);
        call = call_new(path);
    }
    call_free(call);
    fclose(file);
    link_records_finish(links, records);
    return records;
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
