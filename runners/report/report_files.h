/* Finds and reads the report files that one run of a step writes. A file from before the run is
 * ignored. */
#pragma once

#include "runners/report/junit.h"

#define REPORTS_MAX_BYTES (64 * 1024 * 1024) /* for all files together */

typedef struct ReportFiles ReportFiles;

/* Call it before the run. The patterns are globs that start in the checkout's `subdirectory`, which may be
 * NULL. A folder means the reports in it. It borrows the patterns, and the secrets to mask. */
ReportFiles *report_files_expect(const char *checkout, const char *subdirectory, char *const *patterns,
                                 GStrv secrets);
void report_files_free(ReportFiles *reports);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportFiles, report_files_free)

/* Returns the JunitCases of the .xml reports. Nothing outside the checkout is read, and each pattern must
 * match a new file. */
GPtrArray *report_files_read(ReportFiles *reports, GError **error);

/* The same for reports that may be XML or JSON. `parse` gets each file's name in the checkout, and its text.
 */
typedef gboolean ReportParser(const char *name, const char *text, gsize length, gpointer context,
                              GError **error);
gboolean report_files_parse(ReportFiles *reports, ReportParser *parse, gpointer context, GError **error);
