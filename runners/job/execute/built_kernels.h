/* Makes a cell's list of kernels from its compiles. */
#pragma once

#include "matrix/model/kernel.h"
#include "runners/job/env/cell_env.h"

/* `compiles` holds the Compiles of CUDA sources. Call it after the last reading of the records: it removes
 * the shim's copies of the outputs, which would otherwise go with the workspace to the GPU job. */
KernelList *built_kernels_collect(const CellEnv *env, const GPtrArray *compiles);
