/* The whole environment of a step: the cell, spelt as each build system reads it. */
#pragma once

#include "runners/job/env/cell_env.h"

/* "NAME=VALUE" entries. The caller frees them. */
GStrv variables_for_step(const CellEnv *env);

/* Whether the variable only says how many cores to use, and so is no input of the build. */
gboolean variable_is_core_count(const char *name);
