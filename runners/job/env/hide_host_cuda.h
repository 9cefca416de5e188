/* Hides the machine's other CUDA toolkits from a cell, where they are mixed with files that the cell must
 * see. */
#pragma once

#include "runners/job/env/cell_env.h"

/* `shim` is the path of the cell's nvcc, as this process sees it. */
gboolean hide_host_cuda(const CellEnv *env, const char *shim, GError **error);
/* Whether a header, such as "cub/cub.cuh", or a library, such as "cublas", belongs to a toolkit. */
gboolean hide_host_cuda_covers(const char *name);
