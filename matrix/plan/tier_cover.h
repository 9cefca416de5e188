/* Picks few combinations of a matrix that between them hold every value, or every pair of values.
 *
 * Combinations are numbered as an odometer counts, with the last axis turning fastest. */
#pragma once

#include "matrix/recipe/recipe.h"

/* Sets `chosen` for enough of the `candidates` to hold each value or pair that any of them holds and no
 * chosen combination does yet. Both arrays have an entry for each combination. The same input gives the same
 * choice. */
void tier_cover_extend(const Selector *matrix, Cover cover, const gboolean *candidates, gboolean *chosen);
