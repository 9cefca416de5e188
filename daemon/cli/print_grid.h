/* A matrix as a table, for someone at a terminal. */
#pragma once

#include "matrix/model/cell.h"

/* Cells in rows, with a column for each sm. */
void print_grid(const GPtrArray *cells);
/* For print_coloured; NULL for a cell that has not ended. */
const char *print_grid_colour(CellState state);
