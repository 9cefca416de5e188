/* Decides which cells share a run of the fetch step, and what that run may know about them. The answer
 * depends only on the recipe and the cell, and never on which other cells are being built.
 *
 * Cells share a fetch if they have the same image and packages and, with packages, the same toolkit. If the
 * step's text names the variable of an axis, or a variable of `env`, they must also agree on its value. */
#pragma once

#include "matrix/recipe/recipe.h"

typedef struct {
    char *key;   /* the same for the cells that share a fetch */
    GStrv env;   /* the entries of the cell's `env` that hold for all those cells */
    GStrv unset; /* the variables of axes in which those cells may differ, and which the step does not get */
    gboolean one_cell; /* no two cells of the recipe share a fetch */
} FetchScope;

void fetch_scope_free(FetchScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FetchScope, fetch_scope_free)

/* `recipe` has a fetch step, and may be a cell's. */
FetchScope *fetch_scope_new(const Recipe *recipe, const Axes *axes);

/* The key of each Cell's fetch, as {AXES_KEY: KEY}. */
json_t *fetch_scope_keys(const Recipe *recipe, const GPtrArray *cells);
