/* What the sections of a BuildReport's Markdown are written with. */
#pragma once

#include "matrix/history/build_report.h"
#include "matrix/model/markdown_text.h"

typedef struct {
    const BuildReport *report;
    GString *out;
    guint most_causes; /* in one section; the other limits follow from it */
} ReportWriter;

/* Masks secrets, and calls a function of markdown_text.h. All text that is not our own goes through here. */
void report_add_text(const ReportWriter *writer, void (*append)(GString *, const char *), const char *text);
/* A code span that links to a file, if the report has the forge's address. `path` is from the top of the
 * repository, or NULL for no link. `line` may be 0. */
void report_add_file_link(const ReportWriter *writer, const char *text, const char *path, gint64 line);
/* `words` are our own. With no dashboard, they stand alone. */
void report_add_dashboard_link(const ReportWriter *writer, const char *words, const char *page_format, ...)
    G_GNUC_PRINTF(3, 4);
/* "And 3 more causes.", unless the count is 0. */
void report_add_left_out(const ReportWriter *writer, guint count, const char *noun);
