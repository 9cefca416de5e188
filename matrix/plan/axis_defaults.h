/* The values of the axes that a recipe leaves out. */
#pragma once

#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"

/* The cuda axis of a cell for which neither the recipe nor the machine has a toolkit. */
#define NO_TOOLKIT "none"
/* The release to advise then: it targets the widest range of cards. */
#define SUGGESTED_CUDA "12.9"

/* The first card's architecture or, with no card, one that every toolkit of the recipe can target. Borrowed.
 */
const char *axis_defaults_architecture(const Recipe *recipe, const Inventory *inventory);

/* The machine's cc gives way to another that the toolkit can use. Where there is none, the answer is one to
 * install: the recipe asked for no compiler, so its cell is not `unsupported`. `toolkit` may be NULL. The
 * caller frees the name. */
char *axis_defaults_compiler(const Inventory *inventory, const Toolkit *toolkit, const char *cpu);

/* A copy with all four built-in axes, in their order and before the project's own. */
Axes *axis_defaults_complete(const Axes *given, const Inventory *inventory, const char *default_sm);
