/* Gives kernels and artifacts one form, so that the same code can compare both. */
#pragma once

#include "matrix/model/cell.h"
#include "matrix/model/change.h"

/* A kernel for one architecture, or an artifact. It borrows its texts. */
typedef struct {
    const char *name;            /* or the artifact's path */
    const char *source, *sm;     /* NULL for an artifact */
    gint64 block_size;           /* 0 if it is not known */
    gint64 values[METRIC_COUNT]; /* FIGURE_UNKNOWN where it has none */
} Measurement;

Measurement measurement_of_kernel(const Kernel *kernel);
Measurement measurement_of_artifact(const Artifact *artifact);

/* The name without template arguments and parameters, or the path with * for each number, version and commit
 * hash. The caller frees it. */
char *measurement_family(const Measurement *measurement);

/* Whether the cell's build step passed or was only over budget, so that the cell has figures to compare. */
gboolean cell_is_measured(const Cell *cell);
/* Whether a kernel that the cell does not list is known not to exist. */
gboolean cell_lists_all_kernels(const Cell *cell);
