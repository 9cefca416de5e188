/* Makes a cell's list of kernels from its compiles. */
#pragma once

#include "matrix/model/kernel.h"
#include "runners/job/env/cell_env.h"

/* `compiles` holds the Compiles of CUDA sources. */
KernelList *built_kernels_collect(const CellEnv *env, const GPtrArray *compiles);
/* Call it after the last reading of the records. The shim's copies of the outputs would otherwise go with the
 * workspace to the GPU job. */
void built_kernels_remove_copies(const CellEnv *env);
