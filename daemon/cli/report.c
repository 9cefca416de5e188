#include "daemon/cli/report.h"

#include "daemon/cli/grid.h"
#include "daemon/cli/output.h"
#include "matrix/model/each.h"
#include "matrix/model/text.h"

#include <stdio.h>

#define MAX_FLAKY_SHOWN 20

char *report_counts(const gint64 *counts)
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

/* Counts each text, and prints them in the order in which they first came. */
typedef struct {
    GHashTable *counts;
    GPtrArray *texts;
} Tally;

static Tally tally_new(void)
{
    return (Tally){g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new()};
}

static void tally_add(Tally *tally, char *text)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(tally->counts, text));
    if (g_hash_table_insert(tally->counts, text, GUINT_TO_POINTER(count + 1)))
        g_ptr_array_add(tally->texts, text);
}

static void tally_finish(Tally *tally, const char *heading, const char *colour)
{
    EACH (const char, text, tally->texts) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(tally->counts, text));
        print_coloured(colour, "%s in %u cell%s:", heading, count, text_plural(count));
        print_coloured(NULL, " %s\n", text);
    }
    g_hash_table_unref(tally->counts);
    g_ptr_array_unref(tally->texts);
}

void report_reasons(const GPtrArray *cells, CellState state, const char *heading)
{
    Tally tally = tally_new();
    EACH (const Cell, cell, cells)
        if (cell->outcome.state == state && cell->outcome.reason)
            tally_add(&tally, cell->outcome.reason);
    tally_finish(&tally, heading, grid_colour(state));
}

static void report_step_reasons(const GPtrArray *cells, const char *name, StepState state)
{
    Tally tally = tally_new();
    EACH (const Cell, cell, cells) {
        const Step *step = outcome_find_step(&cell->outcome, name);
        if (step && step->state == state && step->reason)
            tally_add(&tally, step->reason);
    }
    g_autofree char *heading = g_strjoin(" ", name, STEP_STATE_NAMES[state], NULL);
    tally_finish(&tally, heading, COLOUR_DOUBT);
}

static void report_flaky(const GPtrArray *cells, const char *name)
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
    print_coloured(COLOUR_DOUBT, "flaky in %u cell%s:", flaky_cells, text_plural(flaky_cells));
    if (failed > 0 && failed < tries)
        print_coloured(NULL, " %s (failed %u of %u tries)\n", name, failed, tries);
    else
        print_coloured(NULL, " %s (ended otherwise in another build of this commit)\n", name);
}

static void report_tests(const GPtrArray *cells)
{
    gint64 counts[TEST_SKIPPED + 1] = {0};
    Tally cards = tally_new();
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
            tally_add(&cards, card->model);
    }
    if (counts[TEST_PASSED] + counts[TEST_FAILED] + counts[TEST_SKIPPED] > 0)
        print_coloured(NULL,
                       "tests: %" G_GINT64_FORMAT " passed, %" G_GINT64_FORMAT " failed, %" G_GINT64_FORMAT
                       " skipped\n",
                       counts[TEST_PASSED], counts[TEST_FAILED], counts[TEST_SKIPPED]);
    tally_finish(&cards, "card", NULL);
    EACH (const char, name, flaky)
        report_flaky(cells, name);
}

static void report_savings(const GPtrArray *cells)
{
    gint64 hits = 0, compiles = 0;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Tally origins = tally_new();
    EACH (const Cell, cell, cells) {
        const CacheTally *cache = &cell->outcome.cache;
        hits += cache->hits;
        compiles += cache->hits + cache->misses + cache->uncacheable;
        char *origin = origin_describe(&cell->outcome.reused_from);
        g_ptr_array_add(texts, origin);
        if (origin)
            tally_add(&origins, origin);
    }
    if (compiles > 0)
        print_coloured(NULL, "cache: %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " compiles were hits\n", hits,
                       compiles);
    tally_finish(&origins, "result reused", NULL);
}

static void report_cause(const Cause *cause, const char *folder)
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

void report_build(const Build *build, const char *folder)
{
    grid_print(build->cells);
    g_autofree char *counts = report_counts(build->counts);
    if (build->cells->len > 0)
        print_coloured(COLOUR_STRONG, "%s\n", counts);
    report_tests(build->cells);
    report_savings(build->cells);
    EACH (const Cause, cause, build->causes)
        report_cause(cause, folder);
    report_reasons(build->cells, CELL_ERROR, "error");
    report_reasons(build->cells, CELL_UNSUPPORTED, "unsupported");
    report_step_reasons(build->cells, STEP_BUILD, STEP_PASSED);
    report_step_reasons(build->cells, STEP_TEST, STEP_SKIPPED);
    report_step_reasons(build->cells, STEP_GPU_TEST, STEP_SKIPPED);
    report_step_reasons(build->cells, STEP_GPU_TEST, STEP_PASSED);

    static const char *const COLOURS[] = {COLOUR_GOOD, COLOUR_BAD, NULL, COLOUR_DOUBT};
    print_coloured(COLOURS[build_exit_status(build->state)], "Verdict: %s", BUILD_STATE_NAMES[build->state]);
    print_coloured(NULL, "%s%s\n", build->reason ? ": " : "", build->reason ? build->reason : "");
    if (folder)
        print_coloured(COLOUR_FAINT, "Logs, manifests and artifacts are in %s\n", folder);
}
