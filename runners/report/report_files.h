/* The reports that one run of a test step writes. One that was there before it says nothing about that run.
 */
#pragma once

#include "runners/report/junit.h"

#define REPORTS_MAX_BYTES (64 * 1024 * 1024) /* together */

typedef struct ReportFiles ReportFiles;

/* Call it before the run. The patterns, which it borrows, are globs in the checkout's subdirectory (or NULL);
 * a folder stands for the .xml files in it. It borrows the secrets too, to mask them. */
ReportFiles *report_files_expect(const char *checkout, const char *subdirectory, char *const *patterns,
                                 GStrv secrets);
void report_files_free(ReportFiles *reports);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportFiles, report_files_free)

/* Their JunitCases. Nothing outside the checkout is read, and each pattern must match a new file. */
GPtrArray *report_files_read(ReportFiles *reports, GError **error);
