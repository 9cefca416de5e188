/* Writes the files that `heddle run --markdown` and `--junit` ask for. */
#pragma once

#include "daemon/cli/local_run.h"
#include "matrix/verdict/build.h"

/* Either path may be NULL. */
typedef struct {
    char *markdown, *junit;
} RunReports;

/* Checks before the build that the files could be written. */
gboolean run_reports_check(const RunReports *files, GError **error);
/* With `failure`, a build that passed is reported as failed for that reason. */
gboolean run_reports_write(const RunReports *files, const LocalRun *run, const Build *build,
                           const char *failure, GError **error);
/* For a run that came to no build, so that the files of an earlier run do not stand for it. */
void run_reports_write_error(const RunReports *files, const char *reason);
