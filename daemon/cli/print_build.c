#include "daemon/cli/print_build.h"

#include "daemon/cli/kernel_report.h"
#include "daemon/cli/output.h"
#include "daemon/cli/print_benchmarks.h"
#include "daemon/cli/print_grid.h"
#include "matrix/model/benchmark.h"
#include "matrix/model/each.h"
#include "matrix/model/text.h"

#include <stdio.h>

#define MAX_FLAKY_SHOWN 20

char *describe_cell_counts(const gint64 *counts)
{
    static const CellState ORDER[] = {CELL_PASSED,    CELL_FAILED,  CELL_ERROR, CELL_UNSUPPORTED,
                                      CELL_CANCELLED, CELL_RUNNING, CELL_QUEUED};
    g_autoptr(GString) parts = g_string_new(NULL);
    gint64 total = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(ORDER); i++) {
        total += counts[ORDER[i]];
        if (counts[ORDER[i]])
            g_string_append_printf(parts, "%s %" G_GINT64_FORMAT " %s", parts->len ? "," : ":",
                                   counts[ORDER[i]], CELL_STATE_NAMES[ORDER[i]]);
    }
    return g_strdup_printf("%" G_GINT64_FORMAT " cell%s%s", total, text_plural(total), parts->str);
}

/* Counts how often each text occurs. The texts are printed in the order in which they were first added. */
typedef struct {
    GHashTable *counts;
    GPtrArray *texts;
} TextCounts;

static TextCounts text_counts_new(void)
{
    return (TextCounts){g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new()};
}

static void text_counts_add(TextCounts *text_counts, char *text)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(text_counts->counts, text));
    if (g_hash_table_insert(text_counts->counts, text, GUINT_TO_POINTER(count + 1)))
        g_ptr_array_add(text_counts->texts, text);
}

static void text_counts_print_and_free(TextCounts *text_counts, const char *heading, const char *colour)
{
    EACH (const char, text, text_counts->texts) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(text_counts->counts, text));
        print_coloured(colour, "%s in %u cell%s:", heading, count, text_plural(count));
        print_coloured(NULL, " %s\n", text);
    }
    g_hash_table_unref(text_counts->counts);
    g_ptr_array_unref(text_counts->texts);
}

void print_build_reasons(const GPtrArray *cells, CellState state, const char *heading)
{
    TextCounts text_counts = text_counts_new();
    EACH (const Cell, cell, cells)
        if (cell->outcome.state == state && cell->outcome.reason)
            text_counts_add(&text_counts, cell->outcome.reason);
    text_counts_print_and_free(&text_counts, heading,
                               state == CELL_PASSED ? COLOUR_WARNING : print_grid_colour(state));
}

static void print_step_reasons(const GPtrArray *cells, const char *name, StepState state)
{
    TextCounts text_counts = text_counts_new();
    EACH (const Cell, cell, cells) {
        const Step *step = outcome_find_step(&cell->outcome, name);
        if (step && step->state == state && step->reason)
            text_counts_add(&text_counts, step->reason);
    }
    g_autofree char *heading = g_strjoin(" ", name, STEP_STATE_NAMES[state], NULL);
    text_counts_print_and_free(&text_counts, heading, COLOUR_WARNING);
}

static void print_flaky(const GPtrArray *cells, const char *name)
{
    guint flaky_cells = 0, tries = 0, failed = 0;
    EACH (const Cell, cell, cells) {
        EACH (const TestResult, test, cell->outcome.tests) {
            if (!g_str_equal(test->name, name))
                continue;
            flaky_cells += test->flaky;
            tries += test->tries->len;
            EACH (const TestTry, try, test->tries)
                failed += try->state == TEST_FAILED;
        }
    }
    print_coloured(COLOUR_WARNING, "flaky in %u cell%s:", flaky_cells, text_plural(flaky_cells));
    if (failed > 0 && failed < tries)
        print_coloured(NULL, " %s (failed %u of %u tries)\n", name, failed, tries);
    else
        print_coloured(NULL, " %s (ended otherwise in another build of this commit)\n", name);
}

static void print_tests(const GPtrArray *cells)
{
    gint64 counts[TEST_SKIPPED + 1] = {0};
    TextCounts cards = text_counts_new();
    g_autoptr(GPtrArray) flaky = g_ptr_array_new();
    EACH (const Cell, cell, cells) {
        EACH (const Step, step, cell->outcome.steps)
            for (gsize state = 0; state < G_N_ELEMENTS(counts); state++)
                counts[state] += step->tests[state];
        EACH (const TestResult, test, cell->outcome.tests)
            if (test->flaky && flaky->len < MAX_FLAKY_SHOWN &&
                !g_ptr_array_find_with_equal_func(flaky, test->name, g_str_equal, NULL))
                g_ptr_array_add(flaky, test->name);
        const UsedCard *card = cell->outcome.cards->len ? cell->outcome.cards->pdata[0] : NULL;
        if (card && card->model)
            text_counts_add(&cards, card->model);
    }
    if (counts[TEST_PASSED] + counts[TEST_FAILED] + counts[TEST_SKIPPED] > 0)
        print_coloured(NULL,
                       "tests: %" G_GINT64_FORMAT " passed, %" G_GINT64_FORMAT " failed, %" G_GINT64_FORMAT
                       " skipped\n",
                       counts[TEST_PASSED], counts[TEST_FAILED], counts[TEST_SKIPPED]);
    text_counts_print_and_free(&cards, "card", NULL);
    EACH (const char, name, flaky)
        print_flaky(cells, name);
}

static void print_cache_use(const GPtrArray *cells)
{
    gint64 hits = 0, compiles = 0;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    TextCounts origins = text_counts_new(), gpu_origins = text_counts_new();
    EACH (const Cell, cell, cells) {
        const CacheCounts *cache = &cell->outcome.cache;
        hits += cache->hits;
        compiles += cache->hits + cache->misses + cache->uncacheable;
        char *origin = reuse_origin_describe(&cell->outcome.reused_from);
        g_ptr_array_add(texts, origin);
        if (origin)
            text_counts_add(&origins, origin);
        const Step *step = outcome_find_step(&cell->outcome, STEP_GPU_TEST);
        char *gpu_origin = step ? reuse_origin_describe(&step->reused_from) : NULL;
        g_ptr_array_add(texts, gpu_origin);
        if (gpu_origin)
            text_counts_add(&gpu_origins, gpu_origin);
    }
    if (compiles > 0)
        print_coloured(NULL, "cache: %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " compiles were hits\n", hits,
                       compiles);
    text_counts_print_and_free(&origins, "result reused", NULL);
    text_counts_print_and_free(&gpu_origins, STEP_GPU_TEST " result reused", NULL);
}

static void print_cause(const Cause *cause, const char *folder)
{
    print_coloured(COLOUR_BAD, "%s", CATEGORY_NAMES[cause->category]);
    gboolean separated = cause->where && cause->where->axes->len > 0;
    print_coloured(NULL, " in %u cell%s, %s%s\n  %s\n", cause->cells->len, text_plural(cause->cells->len),
                   separated ? "where " : "", cause->summary, cause->text);
    if (cause->hint)
        print_coloured(NULL, "  %s\n", cause->hint);

    gint64 cell = g_array_index(cause->cells, gint64, 0);
    if (folder)
        print_coloured(COLOUR_FAINT,
                       "  %s/logs/%" G_GINT64_FORMAT ".log:%" G_GINT64_FORMAT "\n"
                       "  heddle reproduce %s/manifests/%" G_GINT64_FORMAT ".json\n",
                       folder, cell, cause->line, folder, cell);
    else
        print_coloured(COLOUR_FAINT, "  heddle reproduce %" G_GINT64_FORMAT "\n", cell);
}

static void print_publication(const Publication *publication)
{
    const Cell *job = publication->job;
    if (!job) {
        print_coloured(COLOUR_WARNING, "publish skipped:");
        print_coloured(NULL, " %s\n", publication->skipped);
        return;
    }
    const Failure *cause = outcome_root_cause(&job->outcome);
    print_coloured(print_grid_colour(job->outcome.state), "publish %s%s%s\n",
                   CELL_STATE_NAMES[job->outcome.state], cause ? ": " : "",
                   cause ? CATEGORY_NAMES[cause->category] : "");
    if (cause)
        print_coloured(NULL, "  %s\n", cause->text);
    if (cause && cause->hint)
        print_coloured(NULL, "  %s\n", cause->hint);
    print_coloured(COLOUR_FAINT, "  its log is at /api/v1/cells/%" G_GINT64_FORMAT "/log\n", job->id);
}

void print_build(const Build *build, const char *folder)
{
    print_grid(build->cells);
    g_autofree char *counts = describe_cell_counts(build->counts);
    if (build->cells->len > 0)
        print_coloured(COLOUR_STRONG, "%s\n", counts);
    print_tests(build->cells);
    kernel_report_print(build->cells, folder);
    print_cache_use(build->cells);
    EACH (const Cause, cause, build->causes)
        print_cause(cause, folder);
    print_build_reasons(build->cells, CELL_PASSED, "partial");
    print_build_reasons(build->cells, CELL_ERROR, "error");
    print_build_reasons(build->cells, CELL_UNSUPPORTED, "unsupported");
    print_step_reasons(build->cells, STEP_BUILD, STEP_PASSED);
    print_step_reasons(build->cells, STEP_TEST, STEP_SKIPPED);
    print_step_reasons(build->cells, STEP_GPU_TEST, STEP_SKIPPED);
    print_step_reasons(build->cells, STEP_GPU_TEST, STEP_PASSED);
    print_step_reasons(build->cells, STEP_BENCHMARK, STEP_SKIPPED);
    print_benchmarks(build->cells);
    if (build->publication)
        print_publication(build->publication);

    static const char *const COLOURS[] = {COLOUR_GOOD, COLOUR_BAD, NULL, COLOUR_WARNING};
    print_coloured(COLOURS[build_exit_status(build->state)], "Verdict: %s", BUILD_STATE_NAMES[build->state]);
    print_coloured(NULL, "%s%s\n", build->reason ? ": " : "", build->reason ? build->reason : "");
    if (folder)
        print_coloured(COLOUR_FAINT, "Logs, manifests and artifacts are in %s\n", folder);
}
