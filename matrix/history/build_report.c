#include "matrix/history/build_report.h"

#include "matrix/history/matrix_markdown.h"
#include "matrix/history/report_causes.h"
#include "matrix/history/report_changes.h"
#include "matrix/model/change.h"
#include "matrix/model/each.h"
#include "matrix/model/markdown_text.h"
#include "matrix/model/secret_mask.h"
#include "matrix/model/text.h"

#define MOST_CAUSES 8
#define ROWS_PER_CAUSE 10
/* What the shortest commit status holds. */
#define STATUS_CHARACTERS 140

static guint count_causes(const BuildReport *report, DiffKind kind)
{
    return report->comparison->causes[kind]->len;
}

static gboolean has_error_cell(const BuildReport *report)
{
    EACH (const Cell, cell, report->cells)
        if (cell->outcome.state == CELL_ERROR)
            return TRUE;
    return FALSE;
}

/* What could not be checked again is not known to be gone. */
static void add_mended(const ReportWriter *writer)
{
    const BuildReport *report = writer->report;
    if (!report->follows_findings || report->build->state != BUILD_PASSED ||
        build_report_has_findings(report) || count_causes(report, DIFF_UNCOMPARED))
        return;
    const char *gap = has_error_cell(report) ? "not every cell gave a verdict"
                      : report->comparison->cells_less_tested
                          ? "some cells skipped tests that ran in the base"
                      : report->lacks_base_kernels ? "the base has no kernels to compare with in some cells"
                      : report_changes_has_gaps(report) ? "not every benchmark was measured clearly"
                                                        : NULL;
    if (gap)
        g_string_append_printf(writer->out,
                               "Nothing that this comment listed before was found again, but %s.\n\n", gap);
    else
        g_string_append(writer->out, "**Fixed:** nothing that this comment listed before is left.\n\n");
}

static void add_matrix(const ReportWriter *writer)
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

static void add_headline(const ReportWriter *writer)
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

static void add_commit(const ReportWriter *writer, const char *commit)
{
    g_autofree char *start = g_strndup(commit, 7);
    markdown_append_code(writer->out, start);
}

/* "Build 12 of `3f2a91c`, compared with `77e6478`." */
static void add_builds(const ReportWriter *writer)
{
    const BuildReport *report = writer->report;
    const Build *build = report->build;
    const char *commit = build->source    ? build->source->commit
                         : build->request ? build->request->commit
                                          : NULL;
    g_autofree char *name = report->run_folder || !build->id
                                ? g_strdup("A build")
                                : g_strdup_printf("Build %" G_GINT64_FORMAT, build->id);
    report_add_dashboard_link(writer, name, "builds/%" G_GINT64_FORMAT, build->id);
    if (commit) {
        g_string_append(writer->out, " of ");
        add_commit(writer, commit);
    }
    if (build->source && build->source->edits)
        g_string_append(writer->out, " with local edits");
    if (report->base_commit) {
        g_string_append(writer->out, ", ");
        report_add_dashboard_link(writer, "compared", "builds/%" G_GINT64_FORMAT "/compare", build->id);
        g_string_append(writer->out, " with ");
        add_commit(writer, report->base_commit);
    } else if (report->cells->len > 0 && build_state_is_final(build->state)) {
        g_string_append(writer->out, ", with no build of a base to compare its cells with");
    }
    if (build->carried_from) {
        g_autofree char *source = g_strdup_printf("build %" G_GINT64_FORMAT, build->carried_from);
        g_string_append(writer->out, ". Nothing was built: the files in the recipe's `paths` are as in ");
        report_add_dashboard_link(writer, source, "builds/%" G_GINT64_FORMAT, build->carried_from);
        g_string_append(writer->out, ", whose results are shown here");
    }
    g_string_append(writer->out, ".\n\n");
}

static void add_unbuilt_base(const ReportWriter *writer)
{
    guint count = writer->report->unbuilt_base_commits;
    if (count)
        g_string_append_printf(writer->out,
                               "This change also includes %u later commit%s of the base with no result, so a "
                               "difference may come from there.\n\n",
                               count, text_plural(count));
}

/* A failed build's reason is shown only if no cause explains it, as when it could not publish. */
static void add_reason(const ReportWriter *writer)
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
    ReportWriter writer = {report, g_string_new(NULL), most_causes};
    add_headline(&writer);
    add_mended(&writer);
    add_builds(&writer);
    add_unbuilt_base(&writer);
    add_reason(&writer);
    report_causes_add_open(&writer, DIFF_NEW,
                           report->unbuilt_base_commits ? "Broken since the base's last result"
                                                        : "Broken by this change");
    report_causes_add_open(&writer, DIFF_UNCOMPARED,
                           report->base ? "Failing, where the base has no result to compare with"
                                        : "Failing");
    report_changes_add(&writer);
    if (report->hides_output)
        g_string_append(writer.out,
                        "Log lines and names are left out, because the build had private inputs.\n\n");
    add_matrix(&writer);
    report_causes_add_folded(&writer, DIFF_FIXED,
                             report->unbuilt_base_commits ? "Fixed since the base's last result"
                                                          : "Fixed by this change");
    report_causes_add_folded(&writer, DIFF_STILL_FAILING, "Broken in the base already");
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
    return state == BUILD_FAILED || state == BUILD_ERROR || count_causes(report, DIFF_NEW) > 0 ||
           report_changes_has_findings(report);
}
