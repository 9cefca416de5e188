#include "matrix/verdict/unbuilt_values.h"

#include "matrix/model/cell.h"
#include "matrix/model/each.h"

static void add_values(Selector *selector, const Axes *axes)
{
    for (guint i = 0; i < axes->names->len; i++)
        selector_add(selector, axes->names->pdata[i], axes->values->pdata[i]);
}

char *unbuilt_values_describe(const GPtrArray *cells)
{
    g_autoptr(Selector) built = selector_new();
    g_autoptr(Selector) unbuilt = selector_new();
    EACH (const Cell, cell, cells) {
        /* A cell whose build step passed was built, whatever became of its tests. */
        const Step *step = outcome_find_step(&cell->outcome, STEP_BUILD);
        CellState state = cell->outcome.state;
        gboolean was_built =
            state == CELL_PASSED || state == CELL_FAILED || (step && step->state == STEP_PASSED);
        add_values(was_built ? built : unbuilt, cell->axes);
    }
    if (built->axes->len == 0)
        return NULL;

    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    EACH (const Axis, axis, unbuilt->axes) {
        const Axis *done = selector_find(built, axis->name);
        g_ptr_array_sort(axis->values, axis_value_sort);
        EACH (const char, value, axis->values)
            if (!done || !g_ptr_array_find_with_equal_func(done->values, value, g_str_equal, NULL))
                g_ptr_array_add(parts, g_strjoin(" ", axis->name, value, NULL));
    }
    if (parts->len == 0)
        return NULL;
    GString *text = g_string_new("nothing could be built for ");
    for (guint i = 0; i < parts->len; i++)
        g_string_append_printf(text, "%s%s",
                               i == 0                ? ""
                               : i == parts->len - 1 ? " or "
                                                     : ", ",
                               (char *)parts->pdata[i]);
    return g_string_free(text, FALSE);
}
