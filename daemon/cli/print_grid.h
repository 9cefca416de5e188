/* Prints a matrix of cells as a table on a terminal. */
#pragma once

#include "matrix/model/cell.h"

/* The table has a column for each sm, and a row for each combination of the other axes. */
void print_grid(const GPtrArray *cells);
/* The state's colour, for print_coloured. NULL for a cell that has not ended. */
const char *print_grid_colour(CellState state);
