/* For a recipe with a fetch step, puts a `cmake` into the wrapper folder. It records what file(DOWNLOAD) gets
 * in the fetch step, and answers from that record in later steps. See runners/shim/downloads/. */
#pragma once

#include "runners/job/env/cell_env.h"

/* Does nothing if the recipe has no fetch step, or if steps have no CMake. */
gboolean cmake_wrapper_write(const CellEnv *env, GError **error);
