/* Gives a cell its packages, without letting them replace its toolkit. Packages such as PyTorch bring their
 * own copies of nvcc, ptxas and the CUDA runtime. */
#pragma once

#include "runners/job/env/cell_env.h"

/* Mounts the cell's compiler programs and runtime over those of its packages. `shim` is the path of the
 * cell's nvcc, as this process sees it. */
void package_env_cover_toolkit(const CellEnv *env, const char *shim);

/* Sets the variables through which builds find the packages. */
void package_env_set_variables(const CellEnv *env, GStrv *environment);
