/* Expands a recipe into cells, and accounts for every combination. */
#pragma once

#include "matrix/model/cell.h"
#include "matrix/plan/inventory.h"
#include "matrix/recipe/recipe.h"

typedef struct {
    /* Cell. Each is queued, unsupported, or an error that names what to install. */
    GPtrArray *cells;
    /* Cell: the combinations that an exclude, the tier or --only leaves out. Each has that as its reason,
     * and the state that it would have had. */
    GPtrArray *left_out;
} Plan;

/* If `tier` is NULL, plans the whole matrix. If `only` is NULL, no cell is filtered out. An unknown tier,
 * or a selection that matches nothing, is a HEDDLE_ERROR_USAGE. */
Plan *plan_make(const Recipe *recipe, const Inventory *inventory, const char *tier, const Selector *only,
                GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* Returns one cell with exactly these axes, in the state that plan_make would give it. The cell need not
 * be in the matrix. */
Cell *plan_cell(const Recipe *recipe, const Inventory *inventory, const Axes *axes);

/* The name of the tier that runs on "push", "tag" or "pull_request", borrowed from the recipe. If no tier
 * does, returns NULL, which plan_make takes as the whole matrix. */
const char *plan_tier_for_event(const Recipe *recipe, const char *event);
