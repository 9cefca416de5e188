#include "matrix/verdict/required_cards.h"

#include "matrix/model/each.h"

Require required_cards_of_cell(const Recipe *recipe, const Axes *axes)
{
    g_autoptr(Recipe) own = recipe_for_cell(recipe, axes);
    return own->gpu_test.run ? own->gpu_test.require : REQUIRE_NONE;
}

/* Returns why the passed cells with this `require` do not meet it, or NULL if they do. */
static char *explain_unmet(const GPtrArray *cells, const Recipe *recipe, Require require)
{
    g_autoptr(GPtrArray) bound = g_ptr_array_new();
    EACH (Cell, cell, cells)
        if (cell->outcome.state == CELL_PASSED && required_cards_of_cell(recipe, cell->axes) == require)
            g_ptr_array_add(bound, cell);
    g_autofree char *other_fault = NULL, *reason = NULL;
    return build_verdict(bound, REQUIRE_NONE, &other_fault) == BUILD_PASSED &&
                   build_verdict(bound, require, &reason) != BUILD_PASSED
               ? g_steal_pointer(&reason)
               : NULL;
}

BuildState required_cards_verdict(const GPtrArray *cells, const Recipe *recipe, char **reason)
{
    BuildState state = build_verdict(cells, REQUIRE_NONE, reason);
    if (state != BUILD_PASSED)
        return state;
    char *unmet = explain_unmet(cells, recipe, REQUIRE_ALL);
    if (!unmet && !(unmet = explain_unmet(cells, recipe, REQUIRE_ANY)))
        return BUILD_PASSED;
    g_free(*reason);
    *reason = unmet;
    return BUILD_ERROR;
}
