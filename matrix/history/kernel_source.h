/* How a rule gets the kernels of two cells. Their lists may be long, and a rule needs only the parts that
 * differ. */
#pragma once

#include "matrix/model/cell.h"

typedef struct {
    /* Adds to each list the kernels of its cell whose names start with `prefix`. It may add others too, and
     * may leave out a kernel that is the same in both cells.
     * Returns FALSE if a cell's kernels are no longer kept. */
    gboolean (*read_differing)(gpointer context, const Cell *base, const Cell *head, const char *prefix,
                               KernelList *of_base, KernelList *of_head);
    gpointer context;
} KernelSource;
