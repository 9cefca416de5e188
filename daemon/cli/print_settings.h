/* Prints what a recipe's overrides leave each cell with. */
#pragma once

#include "matrix/recipe/recipe.h"

/* As recipe_settings, with the variables in `packages` and in the image's reference expanded. */
json_t *settings_to_json(const Recipe *own, const Axes *axes);

/* Groups the Cells by their overrides, packages and image, and prints the keys that an override can set.
 * Prints nothing for a recipe with no overrides. */
void print_settings(const Recipe *recipe, const GPtrArray *cells);
