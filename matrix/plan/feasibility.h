/* Whether a cell can be built here. */
#pragma once

#include "matrix/model/cell.h"
#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"

/* A cell that is queued, unsupported, or an error that names what to install. Takes the axes, which hold all
 * four built-in ones. */
Cell *feasibility_make_cell(const Recipe *recipe, const Inventory *inventory, Axes *axes);
