#include "matrix/history/report_changes.h"

#include "matrix/history/source_place.h"
#include "matrix/model/benchmark.h"
#include "matrix/model/change.h"
#include "matrix/model/each.h"
#include "matrix/model/text.h"

#define ROWS_PER_CAUSE 3

static void add_description(const ReportWriter *writer, const Change *change)
{
    if (change->benchmark && change->benchmark->verdict == BENCHMARK_FAILED) {
        g_string_append(writer->out, "⚠️ **failed** ");
        if (!writer->report->hides_output)
            report_add_text(writer, markdown_append_code, change->benchmark->message);
        return;
    }
    g_autofree char *described = change_describe(change);
    g_autoptr(GString) text = g_string_new(described);
    g_string_replace(text, "->", "→", 0);
    g_string_append_printf(writer->out, change->regressed ? "⚠️ **%s**" : "%s", text->str);
}

static void add_name(const ReportWriter *writer, const Change *change)
{
    const Source *source = writer->report->build->source;
    g_autofree char *path = source && change->source && change->metric != METRIC_REMOVED
                                ? source_place_path(source, change->source)
                                : NULL;
    g_autofree char *subject = change_subject(change);
    if (writer->report->hides_output)
        g_string_append(writer->out, "not shown");
    else
        report_add_file_link(writer, subject, path, 0);
    if (change->count > 1)
        g_string_append_printf(writer->out, " (%" G_GINT64_FORMAT " of them)", change->count);
}

/* The Changes of a row have the same subject and the same cells. */
static void add_row(const ReportWriter *writer, const GPtrArray *row)
{
    const Change *first = row->pdata[0];
    g_string_append(writer->out, "| ");
    add_name(writer, first);
    EACH (const Change, change, row) {
        g_string_append(writer->out, change == first ? " | " : ", ");
        add_description(writer, change);
    }
    g_string_append(writer->out, " | ");
    gboolean is_everywhere = first->where && first->where->axes->len == 0;
    report_add_text(writer, is_everywhere ? markdown_append_prose : markdown_append_code, first->summary);
    g_string_append(writer->out, " |\n");
}

static GPtrArray *list_rows(const GPtrArray *changes, gboolean of_benchmarks)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (Change, change, changes) {
        if ((change->metric == METRIC_TIME) != of_benchmarks)
            continue;
        g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT "\n%s\n%s\n%s", change->count,
                                               change->example, change->source ?: "", change->summary);
        GPtrArray *row = g_hash_table_lookup(by_key, key);
        if (!row) {
            g_ptr_array_add(rows, row = g_ptr_array_new());
            g_hash_table_insert(by_key, g_steal_pointer(&key), row);
        }
        g_ptr_array_add(row, change);
    }
    return rows;
}

static void add_table(const ReportWriter *writer, gboolean of_benchmarks, const char *heading)
{
    g_autoptr(GPtrArray) rows = list_rows(writer->report->changes, of_benchmarks);
    if (rows->len == 0)
        return;
    g_string_append_printf(writer->out, "#### %s\n\n| Name | Change | Where |\n|---|---|---|\n", heading);
    guint shown = MIN(rows->len, writer->most_causes * ROWS_PER_CAUSE);
    for (guint i = 0; i < shown; i++)
        add_row(writer, rows->pdata[i]);
    g_string_append_c(writer->out, '\n');
    report_add_left_out(writer, rows->len - shown, "change");
}

/* A verdict that is carried from the base comes with the base's own benchmarks, which do not count. */
static const BenchmarkRun *own_run(const BuildReport *report, const Cell *cell)
{
    gint64 source = report->build->carried_from;
    return source && source == report->base ? NULL : cell->outcome.benchmarks;
}

static guint count_benchmark_runs(const BuildReport *report, BenchmarkRunState state)
{
    guint count = 0;
    EACH (const Cell, cell, report->cells)
        count += own_run(report, cell) && cell->outcome.benchmarks->state == state;
    return count;
}

/* Those whose script failed although its reports were read, and name no benchmark that failed. */
static guint count_failed_scripts(const BuildReport *report)
{
    guint count = 0;
    EACH (const Cell, cell, report->cells) {
        const BenchmarkRun *run = own_run(report, cell);
        const Step *step = outcome_find_step(&cell->outcome, STEP_BENCHMARK);
        count += run && run->state != BENCHMARK_RUN_FAILED && !run->counts[BENCHMARK_FAILED] && step &&
                 step->state == STEP_FAILED;
    }
    return count;
}

/* A run's own reason is not quoted, since it may name other programs on the card. */
static const struct {
    BenchmarkRunState state;
    const char *why;
} BENCHMARK_GAPS[] = {
    {BENCHMARK_RUN_FAILED, "the step failed"},
    {BENCHMARK_RUN_BASE_FAILED, "the base could not be built or run"},
    {BENCHMARK_RUN_DISTURBED, "the card was shared or unsteady, or the measurement was cut short"},
    {BENCHMARK_RUN_NO_BASE, "there is no base, or it could not be used"},
};

static void add_benchmark_gaps(const ReportWriter *writer)
{
    for (gsize i = 0; i < G_N_ELEMENTS(BENCHMARK_GAPS); i++) {
        guint count = count_benchmark_runs(writer->report, BENCHMARK_GAPS[i].state);
        if (count)
            g_string_append_printf(writer->out, "The benchmarks of %u cell%s have no verdict: %s.\n\n", count,
                                   text_plural(count), BENCHMARK_GAPS[i].why);
    }
    guint failed = count_failed_scripts(writer->report);
    if (failed)
        g_string_append_printf(writer->out,
                               "The benchmark script failed in %u cell%s, so its reports may lack some.\n\n",
                               failed, text_plural(failed));
}

/* Benchmarks build their own base, which need not be the one that the cells are compared with. */
static void add_benchmark_base(const ReportWriter *writer)
{
    const BuildReport *report = writer->report;
    const Change *first = report->changes->len ? report->changes->pdata[0] : NULL;
    EACH (const Cell, cell, report->cells) {
        const BenchmarkRun *run = cell->outcome.benchmarks;
        if (first && first->benchmark && first->cell == cell->id && run && run->base_commit) {
            g_autofree char *start = g_strndup(run->base_commit, 7);
            g_string_append(writer->out, "Measured against ");
            markdown_append_code(writer->out, start);
            g_string_append(writer->out, " on the same card.\n\n");
        }
    }
}

void report_changes_add(const ReportWriter *writer)
{
    add_table(writer, TRUE, "Benchmarks");
    add_benchmark_base(writer);
    add_benchmark_gaps(writer);
    add_table(writer, FALSE, "Kernels and artifacts");
}

/* Nearly every edit of a kernel changes its code and the size of some artifact. That alone is no finding. */
static gboolean is_finding(const Change *change)
{
    return change->regressed || change->metric < METRIC_SIZE;
}

gboolean report_changes_has_findings(const BuildReport *report)
{
    EACH (const Change, change, report->changes)
        if (is_finding(change))
            return TRUE;
    return count_benchmark_runs(report, BENCHMARK_RUN_FAILED) > 0 || count_failed_scripts(report) > 0;
}

/* A summary lists only some results, so an unclear one that it leaves out may be any. */
static gboolean may_hide_slowdown(const BenchmarkRun *run)
{
    gint64 harmless = 0;
    EACH (const BenchmarkResult, result, run->results)
        harmless += result->verdict == BENCHMARK_UNCLEAR && result->change.high < run->threshold;
    return run->counts[BENCHMARK_UNCLEAR] > harmless;
}

gboolean report_changes_has_gaps(const BuildReport *report)
{
    EACH (const Cell, cell, report->cells)
        if (cell->outcome.benchmarks ? own_run(report, cell) && may_hide_slowdown(cell->outcome.benchmarks)
                                     : outcome_find_step(&cell->outcome, STEP_BENCHMARK) != NULL)
            return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(BENCHMARK_GAPS); i++)
        if (count_benchmark_runs(report, BENCHMARK_GAPS[i].state))
            return TRUE;
    return FALSE;
}
