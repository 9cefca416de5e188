/* Chooses which of a job's secrets a step gets. */
#pragma once

#include "runners/job/env/cell_env.h"
#include "runners/job/job_log.h"

/* `heddle run` reads the secret NAME from the variable HEDDLE_SECRET_NAME. */
#define SECRET_VARIABLE_PREFIX "HEDDLE_SECRET_"

/* "NAME=VALUE" for each secret that the step names. A secret that is not set is an error. Untrusted code gets
 * no secrets and no error, only a note in the log. */
GStrv secrets_for_step(const CellEnv *env, const char *step, JobLog *log, GError **error);

/* "NAME=VALUE" for each of the named secrets that this process's environment has. */
GStrv secrets_from_environment(GStrv names);
