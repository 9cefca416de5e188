/* Puts the shim in front of the host compilers that a step can call without the cell's wrappers, so that
 * their compiles are recorded too. */
#pragma once

#include "runners/job/env/cell_env.h"

/* `shim` is the path of the cell's nvcc, as this process sees it. */
gboolean other_compilers_cover(const CellEnv *env, const char *shim, GError **error);
/* The variables for the build step: the cell's, and what leads to the shim from the compilers that it could
 * not cover. The caller frees them. */
GStrv other_compilers_add_redirect(const CellEnv *env);
