/* The job that runs a cell's gpu_test, in the workspace that its build job left, or else its benchmark. */
#pragma once

#include "matrix/recipe/recipe.h"
#include "runners/job/job.h"

/* `result` must hold the build job's result. */
gboolean gpu_test_execute(const Job *job, const Recipe *recipe, JobResult *result, GError **error);
