#include "daemon/cli/print_benchmarks.h"

#include "daemon/cli/table.h"
#include "matrix/model/benchmark.h"
#include "matrix/model/cell.h"
#include "matrix/model/each.h"

#include <math.h>

static const char *colour_of(BenchmarkVerdict verdict)
{
    switch (verdict) {
    case BENCHMARK_SLOWER:
    case BENCHMARK_FAILED:
        return COLOUR_BAD;
    case BENCHMARK_GONE:
    case BENCHMARK_UNCLEAR:
        return COLOUR_WARNING;
    case BENCHMARK_FASTER:
        return COLOUR_GOOD;
    default:
        return NULL;
    }
}

static void add_time(Table *table, double seconds)
{
    g_autofree char *text = isnan(seconds) ? NULL : benchmark_format_time(seconds);
    table_add(table, text, NULL);
}

static void add_result(Table *table, const BenchmarkResult *result, gboolean compared)
{
    const TimeChange *change = &result->change;
    g_autofree char *name = g_strconcat("  ", result->name, NULL);
    g_autofree char *range = isfinite(change->low) && isfinite(change->high)
                                 ? g_strdup_printf("%+.1f%% (%+.1f%% to %+.1f%%)", 100 * change->estimate,
                                                   100 * change->low, 100 * change->high)
                                 : NULL;
    table_start_row(table);
    table_add(table, name, NULL);
    table_add(table, BENCHMARK_VERDICT_NAMES[result->verdict], colour_of(result->verdict));
    if (compared)
        add_time(table, result->base);
    add_time(table, result->head);
    table_add(table, result->message ? result->message : range, NULL);
}

static void print_results(const BenchmarkRun *run, gint64 cell)
{
    gboolean compared = run->state == BENCHMARK_RUN_COMPARED;
    g_autoptr(Table) table = table_new();
    if (compared)
        table_add_headings(table, "  BENCHMARK", "RESULT", "BASE", "HEAD", "CHANGE (95% INTERVAL)", NULL);
    EACH (const BenchmarkResult, result, run->results)
        add_result(table, result, compared);
    table_print(table);
    gint64 more = benchmark_run_count_left_out(run);
    if (more > 0)
        print_coloured(COLOUR_FAINT,
                       "  and %" G_GINT64_FORMAT " more, at /api/v1/cells/%" G_GINT64_FORMAT "/benchmarks\n",
                       more, cell);
}

static void print_conditions(const BenchmarkRun *run)
{
    gint64 mhz = 0;
    for (guint i = 0; i < run->rounds->len; i++) {
        const BenchmarkRound *round = run->rounds->pdata[i];
        if (round->discarded)
            print_coloured(COLOUR_WARNING, "  round %u was discarded: %s\n", i + 1, round->discarded);
        else
            mhz = round->head.sm;
    }
    if (!run->card || run->pairs == 0)
        return;
    g_autofree char *clock = mhz ? g_strdup_printf(" at %" G_GINT64_FORMAT " MHz", mhz) : g_strdup("");
    print_coloured(COLOUR_FAINT, "  %d process%s%s, in %.1f s on %s%s; threshold %g%%\n", run->pairs,
                   run->pairs == 1 ? "" : "es", run->state == BENCHMARK_RUN_COMPARED ? " on each side" : "",
                   (double)run->card_ms / 1000, run->card->model ? run->card->model : run->card->uuid, clock,
                   100 * run->threshold);
}

static void print_cell(const Cell *cell, const Step *step)
{
    const BenchmarkRun *run = cell->outcome.benchmarks;
    g_autofree char *label = axes_label(cell->axes), *summary = benchmark_run_describe(run);
    print_coloured(COLOUR_STRONG, "benchmarks of %s", label);
    if (run->state == BENCHMARK_RUN_COMPARED)
        print_coloured(NULL, ", against %.7s: %s\n", run->base_commit, summary);
    else
        print_coloured(COLOUR_WARNING, ": no verdict, since %s\n", run->reason);
    if (step->reason && g_strcmp0(step->reason, summary) != 0 && g_strcmp0(step->reason, run->reason) != 0)
        print_coloured(COLOUR_BAD, "  %s\n", step->reason);
    if (run->results->len > 0)
        print_results(run, cell->id);
    print_conditions(run);
}

void print_benchmarks(const GPtrArray *cells)
{
    EACH (const Cell, cell, cells) {
        const Step *step = outcome_find_step(&cell->outcome, STEP_BENCHMARK);
        if (cell->outcome.benchmarks && step && step->state != STEP_SKIPPED)
            print_cell(cell, step);
    }
}
