/* The cells that a recipe names, before the machine fills in the axes that the recipe leaves out. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"
#include "matrix/recipe/device.h"

gboolean recipe_has_combinations(const Recipe *recipe)
{
    return recipe->matrix->axes->len > 0 || recipe->include->len == 0;
}

guint recipe_count_combinations(const Recipe *recipe)
{
    return recipe_has_combinations(recipe) ? count_combinations(recipe->matrix) : 0;
}

Axes *recipe_combination(const Recipe *recipe, guint number)
{
    g_autoptr(Axes) axes = axes_new();
    guint stride = count_combinations(recipe->matrix);
    EACH (const Axis, axis, recipe->matrix->axes) {
        stride /= axis->values->len;
        guint at = number / stride % axis->values->len;
        if (!axis_needs_cuda(recipe, axis->name) || axes_use_cuda(axes))
            axes_set(axes, axis->name, axis->values->pdata[at]);
        else if (at > 0)
            return NULL;
    }
    return g_steal_pointer(&axes);
}

GPtrArray *recipe_cells(const Recipe *recipe)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)axes_free);
    for (guint i = 0, count = recipe_count_combinations(recipe); i < count; i++) {
        g_autoptr(Axes) axes = recipe_combination(recipe, i);
        if (axes && !selectors_match(recipe->exclude, axes))
            g_ptr_array_add(cells, g_steal_pointer(&axes));
    }
    EACH (const Axes, axes, recipe->include)
        g_ptr_array_add(cells, axes_copy(axes));
    return cells;
}

Selector *recipe_values(const Recipe *recipe)
{
    Selector *values = selector_new();
    EACH (const Axis, axis, recipe->matrix->axes)
        EACH (const char, value, axis->values)
            selector_add(values, axis->name, value);
    EACH (const Axes, axes, recipe->include)
        for (guint i = 0; i < axes->names->len; i++)
            selector_add(values, axes->names->pdata[i], axes->values->pdata[i]);
    return values;
}
