#include "matrix/history/report_causes.h"

#include "matrix/history/source_place.h"
#include "matrix/model/each.h"
#include "matrix/model/text.h"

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
static void add_cause_title(const ReportWriter *writer, const Cause *cause)
{
    g_string_append_printf(writer->out, "**%s** in %u cell%s", CATEGORY_NAMES[cause->category],
                           cause->cells->len, text_plural(cause->cells->len));
    if (!cause->where || cause->where->axes->len > 0) {
        g_string_append(writer->out, cause->where ? " where " : ", ");
        report_add_text(writer, markdown_append_code, cause->summary);
    }
}

static void add_place(const ReportWriter *writer, const Cause *cause)
{
    const Source *source = writer->report->build->source;
    g_autofree char *path = source ? source_place_path(source, cause->file) : NULL;
    gint64 line = source_place_line(cause);
    g_autoptr(GString) place = g_string_new(path ? path : cause->file);
    if (line)
        g_string_append_printf(place, ":%" G_GINT64_FORMAT, line);
    g_string_append(writer->out, ", at ");
    report_add_file_link(writer, place->str, path, line);
}

static void add_reproduction(const ReportWriter *writer, const Cause *cause)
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
        report_add_dashboard_link(writer, "read the log", "cells/%" G_GINT64_FORMAT "?line=%" G_GINT64_FORMAT,
                                  cell, cause->line);
    }
    g_string_append(writer->out, ".\n\n");
}

static void add_cause(const ReportWriter *writer, const Cause *cause)
{
    gboolean quotes = !writer->report->hides_output;
    add_cause_title(writer, cause);
    if (quotes && cause->test) {
        g_string_append(writer->out, ", in the test ");
        report_add_text(writer, markdown_append_code, cause->test);
    }
    if (quotes && cause->file)
        add_place(writer, cause);
    g_string_append(writer->out,
                    is_allowed_to_fail(writer->report, cause) ? " (allowed to fail)\n\n" : "\n\n");
    if (quotes && cause->text)
        report_add_text(writer, markdown_append_block, cause->text);
    if (quotes && cause->hint) {
        g_string_append(writer->out, "Hint: ");
        report_add_text(writer, markdown_append_prose, cause->hint);
        g_string_append(writer->out, "\n\n");
    }
    add_reproduction(writer, cause);
}

/* For a cause of the base. Its cells and files are not this build's. */
static void add_former_cause(const ReportWriter *writer, const Cause *cause)
{
    add_cause_title(writer, cause);
    g_string_append(writer->out, "\n\n");
    if (!writer->report->hides_output && cause->text)
        report_add_text(writer, markdown_append_block, cause->text);
}

static void add_causes(const ReportWriter *writer, DiffKind kind)
{
    const GPtrArray *causes = writer->report->comparison->causes[kind];
    guint shown = MIN(causes->len, writer->most_causes);
    for (guint i = 0; i < shown; i++)
        (kind == DIFF_FIXED ? add_former_cause : add_cause)(writer, causes->pdata[i]);
    report_add_left_out(writer, causes->len - shown, "cause");
}

void report_causes_add_open(const ReportWriter *writer, DiffKind kind, const char *heading)
{
    if (writer->report->comparison->causes[kind]->len == 0)
        return;
    g_string_append_printf(writer->out, "#### %s\n\n", heading);
    add_causes(writer, kind);
}

void report_causes_add_folded(const ReportWriter *writer, DiffKind kind, const char *heading)
{
    guint count = writer->report->comparison->causes[kind]->len;
    if (count == 0)
        return;
    g_string_append_printf(writer->out, "<details><summary>%s: %u cause%s</summary>\n\n", heading, count,
                           text_plural(count));
    add_causes(writer, kind);
    g_string_append(writer->out, "</details>\n\n");
}
