/* Decides whether a cell can be built on this machine. */
#pragma once

#include "matrix/model/cell.h"
#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"

/* Returns a new cell that is queued, unsupported, or an error that names what to install. Takes ownership
 * of the axes, which must include all four built-in axes. */
Cell *feasibility_make_cell(const Recipe *recipe, const Inventory *machine, Axes *axes);
