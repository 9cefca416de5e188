/* Keeps the axes that each branch's cells last got from their images. An image that cannot be pulled, or
 * whose setup fails, does not show its compiler or toolkit. With other defaults its cells would have no
 * history. */
#pragma once

#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"

/* Both take the project's cache folder and full refs. */

/* Sets the inventory's `last_axes`. For each cell, the first of `refs` that has built it decides. */
void last_axes_load(const char *folder, const char *const *refs, Inventory *inventory);
/* Does nothing where the folder cannot be written. */
void last_axes_save(const char *folder, const char *ref, const Recipe *recipe, const Inventory *inventory);
