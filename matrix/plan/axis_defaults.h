/* Chooses values for the axes that a recipe leaves out. */
#pragma once

#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"

/* The release to suggest when there is no toolkit. It targets the widest range of cards. */
#define SUGGESTED_CUDA "12.9"

/* The first card's architecture or, with no card, one that every toolkit of the recipe can target. Borrowed.
 */
const char *axis_defaults_architecture(const Recipe *recipe, const Inventory *inventory);

/* Returns the machine's cc if the toolkit can use it, else another installed compiler that the toolkit can
 * use. If there is none, returns the name of a compiler to install: the recipe asked for no compiler, so
 * its cell must not be `unsupported`. `toolkit` may be NULL. The caller frees the name. */
char *axis_defaults_compiler(const Inventory *inventory, const Toolkit *toolkit, const char *cpu);

/* A copy with all four built-in axes, in their order and before the project's own; with `cuda: none`, there
 * is no sm. If neither `given` nor the machine has a toolkit, cuda is "none" too, but the sm stays. */
Axes *axis_defaults_complete(const Axes *given, const Inventory *inventory, const char *default_sm);
/* The same with the defaults of the cell's image, if it has one. If that image does not work, they are the
 * inventory's `last_axes`. */
Axes *axis_defaults_complete_in_root(const Recipe *recipe, const Axes *given, const Inventory *inventory,
                                     const char *default_sm);
/* The toolkit and the compiler that it gives each of the recipe's cells. */
json_t *axis_defaults_of_images(const Recipe *recipe, const Inventory *inventory);
