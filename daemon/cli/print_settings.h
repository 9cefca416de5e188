/* Prints what a recipe's overrides leave each cell with. */
#pragma once

#include "matrix/recipe/recipe.h"

/* Groups the Cells by the overrides that apply to them, and prints the keys that an override can set.
 * Prints nothing for a recipe with no overrides. */
void print_settings(const Recipe *recipe, const GPtrArray *cells);
