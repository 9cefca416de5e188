/* The job that builds one side of a benchmark. It runs the build step alone, and keeps no artifacts. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"
#include "runners/job/job_log.h"

/* `head` is the cell's own recipe in the head. The workspace is kept only if the outcome is CELL_PASSED. */
gboolean benchmark_build_execute(const Job *job, const Recipe *head, JobLog *log, JobResult *result,
                                 GError **error);
