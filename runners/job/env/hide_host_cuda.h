/* Keeps the machine's other toolkits out of a cell, where they lie among files that it must see. */
#pragma once

#include "runners/job/env/cell_env.h"

/* `shim` is the path of the cell's nvcc, as this process sees it. */
gboolean hide_host_cuda(const CellEnv *env, const char *shim, GError **error);
