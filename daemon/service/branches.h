/* Says how a project's branches and tags stand, and removes a branch. Anyone who may see the project may see
 * this data. */
#pragma once

#include "daemon/store/branches.h"
#include "matrix/recipe/recipe.h"

/* Returns a list of Branches. */
GPtrArray *branch_list(Store *store, gint64 project, const Page *page, GError **error);

/* In the next two functions, `ref` is a name or a full ref, or NULL for the default branch. */

/* A ref that has not been built has a status too, with no cells. */
BranchStatus *branch_find_status(Store *store, gint64 project, const char *ref, GError **error);
/* Returns a list of TrendPoints. `axes`, unless NULL, has the values that cells must have. */
GPtrArray *branch_list_trend(Store *store, gint64 project, const char *ref, const json_t *axes,
                             const Page *page, GError **error);
/* The text of the recipe of the default branch's newest build, or NULL. The caller frees it. */
char *branch_find_default_recipe(Store *store, gint64 project);

/* Deletes the branch's regressions. Its builds stay, as builds of bare commits. Returns FALSE if no branch of
 * that name has been built. */
gboolean branch_remove(Transaction *transaction, gint64 project, const char *branch);
/* The same in a transaction of its own, where a branch that has not been built is an error. */
gboolean branch_remove_built(Store *store, gint64 project, const char *branch, GError **error);
