#include "matrix/history/build_report.h"

#include "matrix/history/matrix_markdown.h"
#include "matrix/history/source_place.h"
#include "matrix/model/benchmark.h"
#include "matrix/model/change.h"
#include "matrix/model/each.h"
#include "matrix/model/markdown_text.h"
#include "matrix/model/secret_mask.h"
#include "matrix/model/text.h"

#define MOST_CAUSES 8
#define CHANGES_PER_CAUSE 3
#define ROWS_PER_CAUSE 10
/* What the shortest commit status holds. */
#define STATUS_CHARACTERS 140
#define MOST_URL_BYTES 1000

typedef struct {
    const BuildReport *report;
    GString *out;
    guint most_causes; /* in one section; the other limits follow from it */
} Writer;

/* All text that is not our own goes through here. */
static void add_text(const Writer *writer, void (*append)(GString *, const char *), const char *text)
{
    g_autofree char *masked = g_strdup(text);
    secret_mask_text(writer->report->secrets, &masked);
    append(writer->out, masked);
}

/* `url` may be NULL. */
static void add_linked_code(const Writer *writer, const char *text, const char *url)
{
    g_autofree char *masked = g_strdup(text);
    secret_mask_text(writer->report->secrets, &masked);
    gboolean linked = url && strlen(url) <= MOST_URL_BYTES && g_str_equal(masked, text);
    g_string_append(writer->out, linked ? "[" : "");
    markdown_append_code(writer->out, masked);
    if (linked)
        markdown_append_link_end(writer->out, url);
}

/* `words` are our own. With no dashboard, they stand alone. */
G_GNUC_PRINTF(3, 4)
static void add_dashboard_link(const Writer *writer, const char *words, const char *page_format, ...)
{
    const char *site = writer->report->site;
    g_string_append_printf(writer->out, "%s%s", site ? "[" : "", words);
    if (!site)
        return;
    va_list arguments;
    va_start(arguments, page_format);
    g_autofree char *page = g_strdup_vprintf(page_format, arguments);
    va_end(arguments);
    g_autofree char *url = g_strconcat(site, "/#/", page, NULL);
    markdown_append_link_end(writer->out, url);
}

/* `path` is from the top of the repository, or NULL. */
static char *file_url(const BuildReport *report, const char *path, gint64 line)
{
    if (!report->files_url || !path)
        return NULL;
    GString *url = g_string_new(report->files_url);
    g_string_append_c(url, '/');
    g_string_append_uri_escaped(url, path, "/", FALSE);
    if (line)
        g_string_append_printf(url, "#L%" G_GINT64_FORMAT, line);
    return g_string_free(url, FALSE);
}

static void add_left_out(const Writer *writer, guint count, const char *noun)
{
    if (count > 0)
        g_string_append_printf(writer->out, "And %u more %s%s.\n\n", count, noun, text_plural(count));
}

static gboolean is_allowed_to_fail(const BuildReport *report, const Cause *cause)
{
    g_autoptr(GHashTable) required = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH (Cell, cell, report->cells)
        if (!cell->allow_failure)
            g_hash_table_add(required, &cell->id);
    for (guint i = 0; i < cause->cells->len; i++)
        if (g_hash_table_contains(required, &g_array_index(cause->cells, gint64, i)))
            return FALSE;
    return TRUE;
}

/* "**missing-header** in 2 cells where `cuda >= 12.9`" */
static void add_cause_title(const Writer *writer, const Cause *cause)
{
    g_string_append_printf(writer->out, "**%s** in %u cell%s", CATEGORY_NAMES[cause->category],
                           cause->cells->len, text_plural(cause->cells->len));
    if (cause->where && cause->where->axes->len > 0) {
        g_string_append(writer->out, " where ");
        add_text(writer, markdown_append_code, cause->summary);
    }
}

static void add_place(const Writer *writer, const Cause *cause)
{
    const Source *source = writer->report->build->source;
    g_autofree char *path = source ? source_place_path(source, cause->file) : NULL;
    gint64 line = source_place_line(cause);
    g_autoptr(GString) place = g_string_new(path ? path : cause->file);
    if (line)
        g_string_append_printf(place, ":%" G_GINT64_FORMAT, line);
    g_autofree char *url = file_url(writer->report, path, line);
    g_string_append(writer->out, ", at ");
    add_linked_code(writer, place->str, url);
}

static void add_reproduction(const Writer *writer, const Cause *cause)
{
    const BuildReport *report = writer->report;
    gint64 cell = g_array_index(cause->cells, gint64, 0);
    g_autofree char *command =
        report->run_folder ? g_strdup_printf("heddle reproduce %s/manifests/%" G_GINT64_FORMAT ".json",
                                             report->run_folder, cell)
                           : g_strdup_printf("heddle reproduce %" G_GINT64_FORMAT, cell);
    g_string_append(writer->out, "Reproduce it with ");
    markdown_append_code(writer->out, command);
    if (report->site) {
        g_string_append(writer->out, ", or ");
        add_dashboard_link(writer, "read the log", "cells/%" G_GINT64_FORMAT "?line=%" G_GINT64_FORMAT, cell,
                           cause->line);
    }
    g_string_append(writer->out, ".\n\n");
}

static void add_cause(const Writer *writer, const Cause *cause)
{
    gboolean quotes = !writer->report->hides_output;
    add_cause_title(writer, cause);
    if (quotes && cause->test) {
        g_string_append(writer->out, ", in the test ");
        add_text(writer, markdown_append_code, cause->test);
    }
    if (quotes && cause->file)
        add_place(writer, cause);
    g_string_append(writer->out,
                    is_allowed_to_fail(writer->report, cause) ? " (allowed to fail)\n\n" : "\n\n");
    if (quotes && cause->text)
        add_text(writer, markdown_append_block, cause->text);
    if (quotes && cause->hint) {
        g_string_append(writer->out, "Hint: ");
        add_text(writer, markdown_append_prose, cause->hint);
        g_string_append(writer->out, "\n\n");
    }
    add_reproduction(writer, cause);
}

/* For a cause of the base. Its cells and files are not this build's. */
static void add_former_cause(const Writer *writer, const Cause *cause)
{
    add_cause_title(writer, cause);
    g_string_append(writer->out, "\n\n");
    if (!writer->report->hides_output && cause->text)
        add_text(writer, markdown_append_block, cause->text);
}

static void add_causes(const Writer *writer, DiffKind kind)
{
    const GPtrArray *causes = writer->report->comparison->causes[kind];
    guint shown = MIN(causes->len, writer->most_causes);
    for (guint i = 0; i < shown; i++)
        (kind == DIFF_FIXED ? add_former_cause : add_cause)(writer, causes->pdata[i]);
    add_left_out(writer, causes->len - shown, "cause");
}

static guint count_causes(const BuildReport *report, DiffKind kind)
{
    return report->comparison->causes[kind]->len;
}

static void add_open_causes(const Writer *writer, DiffKind kind, const char *heading)
{
    if (count_causes(writer->report, kind) == 0)
        return;
    g_string_append_printf(writer->out, "#### %s\n\n", heading);
    add_causes(writer, kind);
}

static void add_folded_causes(const Writer *writer, DiffKind kind, const char *heading)
{
    guint count = count_causes(writer->report, kind);
    if (count == 0)
        return;
    g_string_append_printf(writer->out, "<details><summary>%s: %u cause%s</summary>\n\n", heading, count,
                           text_plural(count));
    add_causes(writer, kind);
    g_string_append(writer->out, "</details>\n\n");
}

/* Nearly every edit of a kernel changes its code and the size of some artifact. That alone is no finding. */
static gboolean is_finding(const Change *change)
{
    return change->regressed || change->metric < METRIC_SIZE;
}

static void add_description(const Writer *writer, const Change *change)
{
    if (change->benchmark && change->benchmark->verdict == BENCHMARK_FAILED) {
        g_string_append(writer->out, "⚠️ **failed** ");
        if (!writer->report->hides_output)
            add_text(writer, markdown_append_code, change->benchmark->message);
        return;
    }
    g_autofree char *described = change_describe(change);
    g_autoptr(GString) text = g_string_new(described);
    g_string_replace(text, "->", "→", 0);
    g_string_append_printf(writer->out, change->regressed ? "⚠️ **%s**" : "%s", text->str);
}

static void add_change(const Writer *writer, const Change *change)
{
    const Source *source = writer->report->build->source;
    g_autofree char *path = source && change->source && change->metric != METRIC_REMOVED
                                ? source_place_path(source, change->source)
                                : NULL;
    g_autofree char *subject = change_subject(change), *url = file_url(writer->report, path, 0);
    g_string_append(writer->out, "| ");
    if (writer->report->hides_output)
        g_string_append(writer->out, "not shown");
    else
        add_linked_code(writer, subject, url);
    if (change->count > 1)
        g_string_append_printf(writer->out, " (%" G_GINT64_FORMAT " of them)", change->count);
    g_string_append(writer->out, " | ");
    add_description(writer, change);
    g_string_append(writer->out, " | ");
    if (change->where && change->where->axes->len == 0)
        g_string_append(writer->out, "everywhere");
    else
        add_text(writer, markdown_append_code, change->summary);
    g_string_append(writer->out, " |\n");
}

static void add_changes(const Writer *writer, gboolean of_benchmarks)
{
    guint count = 0, most = writer->most_causes * CHANGES_PER_CAUSE;
    EACH (const Change, change, writer->report->changes) {
        if ((change->metric == METRIC_TIME) != of_benchmarks)
            continue;
        if (count == 0)
            g_string_append_printf(writer->out, "#### %s\n\n| Name | Change | Where |\n|---|---|---|\n",
                                   of_benchmarks ? "Benchmarks" : "Kernels and artifacts");
        if (count++ < most)
            add_change(writer, change);
    }
    g_string_append(writer->out, count ? "\n" : "");
    add_left_out(writer, count - MIN(count, most), "change");
}

/* A verdict that is carried from the base comes with the base's own benchmarks, which do not count. */
static guint count_benchmark_runs(const BuildReport *report, BenchmarkRunState state)
{
    guint count = 0;
    if (!report->build->carried_from || report->build->carried_from != report->base)
        EACH (const Cell, cell, report->cells)
            count += cell->outcome.benchmarks && cell->outcome.benchmarks->state == state;
    return count;
}

/* A run's own reason is not quoted, since it may name other programs on the card. */
static const struct {
    BenchmarkRunState state;
    const char *why;
} BENCHMARK_GAPS[] = {
    {BENCHMARK_RUN_FAILED, "the step failed"},
    {BENCHMARK_RUN_BASE_FAILED, "the base could not be built or run"},
    {BENCHMARK_RUN_DISTURBED, "the card was shared, or its clocks kept changing"},
    {BENCHMARK_RUN_NO_BASE, "there is no base to measure against"},
};

static void add_benchmark_gaps(const Writer *writer)
{
    for (gsize i = 0; i < G_N_ELEMENTS(BENCHMARK_GAPS); i++) {
        guint count = count_benchmark_runs(writer->report, BENCHMARK_GAPS[i].state);
        if (count)
            g_string_append_printf(writer->out, "The benchmarks of %u cell%s have no verdict: %s.\n\n", count,
                                   text_plural(count), BENCHMARK_GAPS[i].why);
    }
}

/* A slowdown that could not be measured again is not known to be gone. */
static gboolean is_mended(const BuildReport *report)
{
    for (gsize i = 0; i < G_N_ELEMENTS(BENCHMARK_GAPS); i++)
        if (count_benchmark_runs(report, BENCHMARK_GAPS[i].state))
            return FALSE;
    return report->follows_findings && report->build->state == BUILD_PASSED &&
           !build_report_has_findings(report);
}

static void add_matrix(const Writer *writer)
{
    const GPtrArray *cells = writer->report->cells;
    if (cells->len == 0)
        return;
    guint counts[CELL_STATE_COUNT] = {0};
    EACH (const Cell, cell, cells)
        counts[cell->outcome.state]++;
    g_string_append(writer->out, "<details><summary>The matrix");
    const char *separator = ":";
    for (int state = 0; state < CELL_STATE_COUNT; state++)
        if (counts[state]) {
            g_string_append_printf(writer->out, "%s %u %s", separator, counts[state],
                                   CELL_STATE_NAMES[state]);
            separator = ",";
        }
    g_string_append(writer->out, "</summary>\n\n");
    matrix_markdown_append(writer->out, cells, writer->most_causes * ROWS_PER_CAUSE);
    g_string_append(writer->out, "\n</details>\n\n");
}

static guint count_regressed(const BuildReport *report)
{
    guint count = 0;
    EACH (const Change, change, report->changes)
        count += change->regressed;
    return count;
}

static void add_headline(const Writer *writer)
{
    static const char *const VERDICTS[] = {
        [BUILD_AWAITING_APPROVAL] = "waiting for a maintainer to approve this commit",
        [BUILD_QUEUED] = "queued",
        [BUILD_RUNNING] = "running",
        [BUILD_CANCELLED] = "cancelled",
        [BUILD_FAILED] = "failed",
        [BUILD_ERROR] = "no verdict",
        [BUILD_PASSED] = "passed",
    };
    const BuildReport *report = writer->report;
    BuildState state = report->build->state;
    guint broken = count_causes(report, DIFF_NEW), worse = count_regressed(report);
    const char *sign = state == BUILD_FAILED                        ? "❌"
                       : !build_state_is_final(state)               ? "⏳"
                       : state == BUILD_PASSED && !broken && !worse ? "✅"
                                                                    : "⚠️";
    g_string_append_printf(writer->out, "### %s ", sign);
    markdown_append_prose(writer->out, report->name);
    g_string_append_printf(writer->out, ": %s", VERDICTS[state]);
    if (broken)
        g_string_append_printf(writer->out, ", with %u new cause%s", broken, text_plural(broken));
    else if (state == BUILD_FAILED && count_causes(report, DIFF_STILL_FAILING) &&
             !count_causes(report, DIFF_UNCOMPARED))
        g_string_append(writer->out, ", as the base does");
    if (worse)
        g_string_append_printf(writer->out, "%s %u worse figure%s", broken ? " and" : ", with", worse,
                               text_plural(worse));
    g_string_append(writer->out, "\n\n");
}

static void add_commit(const Writer *writer, const char *commit)
{
    g_autofree char *start = g_strndup(commit, 7);
    markdown_append_code(writer->out, start);
}

/* "Build 12 of `3f2a91c`, compared with `77e6478`." */
static void add_builds(const Writer *writer)
{
    const BuildReport *report = writer->report;
    const Build *build = report->build;
    const char *commit = build->source    ? build->source->commit
                         : build->request ? build->request->commit
                                          : NULL;
    g_autofree char *name = report->run_folder || !build->id
                                ? g_strdup("A build")
                                : g_strdup_printf("Build %" G_GINT64_FORMAT, build->id);
    add_dashboard_link(writer, name, "builds/%" G_GINT64_FORMAT, build->id);
    if (commit) {
        g_string_append(writer->out, " of ");
        add_commit(writer, commit);
    }
    if (build->source && build->source->edits)
        g_string_append(writer->out, " with local edits");
    if (report->base_commit) {
        g_string_append(writer->out, ", ");
        add_dashboard_link(writer, "compared", "builds/%" G_GINT64_FORMAT "/compare", build->id);
        g_string_append(writer->out, " with ");
        add_commit(writer, report->base_commit);
    } else if (report->cells->len > 0 && build_state_is_final(build->state)) {
        g_string_append(writer->out, ", with no build of a base to compare its cells with");
    }
    if (build->carried_from) {
        g_autofree char *source = g_strdup_printf("build %" G_GINT64_FORMAT, build->carried_from);
        g_string_append(writer->out, ". Nothing was built: the files in the recipe's `paths` are as in ");
        add_dashboard_link(writer, source, "builds/%" G_GINT64_FORMAT, build->carried_from);
        g_string_append(writer->out, ", whose results are shown here");
    }
    g_string_append(writer->out, ".\n\n");
}

/* A failed build's reason is shown only if no cause explains it, as when it could not publish. */
static void add_reason(const Writer *writer)
{
    const BuildReport *report = writer->report;
    const Build *build = report->build;
    gboolean has_cause = count_causes(report, DIFF_NEW) || count_causes(report, DIFF_UNCOMPARED) ||
                         count_causes(report, DIFF_STILL_FAILING);
    guint unknown = 0;
    EACH (const Cell, cell, report->cells)
        unknown += cell->outcome.state == CELL_ERROR && !cell->allow_failure;
    if (build->state == BUILD_FAILED && unknown)
        g_string_append_printf(writer->out, "%u cell%s gave no verdict, so more may be broken.\n\n", unknown,
                               text_plural(unknown));
    if (!build->reason || build->carried_from || !build_state_is_final(build->state) ||
        (build->state == BUILD_FAILED && has_cause))
        return;
    g_autofree char *reason = g_utf8_make_valid(build->reason, -1);
    secret_mask_text(report->secrets, &reason);
    gboolean cut = report->hides_machine && g_utf8_strlen(reason, -1) > STATUS_CHARACTERS;
    g_autofree char *start = cut ? g_utf8_substring(reason, 0, STATUS_CHARACTERS - strlen("...")) : NULL;
    g_autofree char *shown = g_strconcat(cut ? start : reason, cut ? "..." : "", NULL);
    markdown_append_block(writer->out, shown);
}

static GString *write_report(const BuildReport *report, guint most_causes)
{
    Writer writer = {report, g_string_new(NULL), most_causes};
    add_headline(&writer);
    if (is_mended(report))
        g_string_append(writer.out, "**Fixed:** nothing that this comment listed before is left.\n\n");
    add_builds(&writer);
    add_reason(&writer);
    add_open_causes(&writer, DIFF_NEW, "Broken by this change");
    add_open_causes(&writer, DIFF_UNCOMPARED,
                    report->base ? "Failing, where the base has no result to compare with" : "Failing");
    add_changes(&writer, TRUE);
    add_benchmark_gaps(&writer);
    add_changes(&writer, FALSE);
    if (report->hides_output)
        g_string_append(writer.out,
                        "Log lines and names are left out, because the build had private inputs.\n\n");
    add_matrix(&writer);
    add_folded_causes(&writer, DIFF_FIXED, "Fixed by this change");
    add_folded_causes(&writer, DIFF_STILL_FAILING, "Broken in the base already");
    return g_string_truncate(writer.out, writer.out->len - 1);
}

char *build_report_to_markdown(const BuildReport *report)
{
    for (guint most_causes = MOST_CAUSES;; most_causes /= 2) {
        g_autoptr(GString) text = write_report(report, most_causes);
        if (text->len <= BUILD_REPORT_MAX_BYTES || most_causes == 0)
            return g_string_free(g_steal_pointer(&text), FALSE);
    }
}

gboolean build_report_has_findings(const BuildReport *report)
{
    BuildState state = report->build->state;
    EACH (const Change, change, report->changes)
        if (is_finding(change))
            return TRUE;
    return state == BUILD_FAILED || state == BUILD_ERROR || count_causes(report, DIFF_NEW) > 0 ||
           count_benchmark_runs(report, BENCHMARK_RUN_FAILED) > 0;
}
