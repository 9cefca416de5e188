/* Which of a job's secrets a step gets. */
#pragma once

#include "runners/job/env/cell_env.h"
#include "runners/job/job_log.h"

/* Where `heddle run` finds a secret: in the variable of its name with this before it. */
#define SECRET_VARIABLE_PREFIX "HEDDLE_SECRET_"

/* "NAME=VALUE" for each that the step names. Untrusted code gets none, which the log notes; for other code,
 * one that is not set is an error. */
GStrv secrets_for_step(const CellEnv *env, const char *step, JobLog *log, GError **error);

/* "NAME=VALUE" for those of the names that this process's environment has. */
GStrv secrets_from_environment(GStrv names);
