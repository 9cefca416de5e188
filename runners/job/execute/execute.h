/* Runs a job. The calling process must exist only for this job. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

/* Initialises `result`. Any error is recorded in the result's outcome. SIGTERM cancels the job. */
void job_execute(const Job *job, JobResult *result);

/* Opens a shell, on this process's terminal, where the job's build step would start. It works in the seed
 * itself. Returns the shell's exit status, or -1. */
int job_open_shell(const Job *job, const Recipe *recipe, GError **error);
