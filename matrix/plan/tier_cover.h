/* Picks a few combinations of a matrix that together hold every value, or every pair of values.
 *
 * Combinations are numbered in order, with the last axis changing fastest. */
#pragma once

#include "matrix/recipe/recipe.h"

/* Sets `chosen` for more of the `candidates`, until the chosen combinations hold every value or pair that
 * any candidate holds. Both arrays have an entry for each combination. The same input gives the same
 * choice. */
void tier_cover_extend(const Selector *matrix, Cover cover, const gboolean *candidates, gboolean *chosen);
