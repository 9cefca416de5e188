/* Loads the kernels that `heddle kernels` is asked about, from the daemon or from the folder of a run. */
#pragma once

#include "matrix/model/kernel.h"

typedef struct {
    gint64 id; /* 0 for a file that is not named after its cell */
    char *label;
    KernelList *list;
} CellKernels;

/* Returns at least one CellKernels. An argument is the id of a daemon's cell, a run's folder or a file of
 * kernels. `build` is one of the daemon's, or 0. With neither, this takes the latest run in the home. */
GPtrArray *kernel_sources_load(char **arguments, int count, gint64 build, GError **error);
