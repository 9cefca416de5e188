/* Builds the environment variables of a step, which describe the cell in the form that each build system
 * reads. */
#pragma once

#include "runners/job/env/cell_env.h"

/* "NAME=VALUE" entries. The caller frees them. */
GStrv variables_for_step(const CellEnv *env);

/* Whether the variable only says how many cores to use, and so is no input of the build. */
gboolean variable_is_core_count(const char *name);
