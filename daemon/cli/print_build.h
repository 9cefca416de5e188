/* Prints builds and plans on a terminal. */
#pragma once

#include "matrix/verdict/build.h"

/* "48 cells: 27 passed, 12 failed, 9 unsupported". The caller frees it. */
char *describe_cell_counts(const gint64 *counts);
/* Prints each distinct reason of the Cells in this state, with the number of cells that have it. */
void print_build_reasons(const GPtrArray *cells, CellState state, const char *heading);

/* The grid, the causes and the verdict. `folder` holds the logs and manifests of a `heddle run`; it is NULL
 * for a daemon's build. */
void print_build(const Build *build, const char *folder);
