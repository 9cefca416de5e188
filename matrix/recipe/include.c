/* The entries of `include`, each of which is one cell. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"
#include "matrix/model/suggest_name.h"
#include "matrix/recipe/device.h"

/* An include may bring a var of its own. A name that is nearly that of another axis is more likely a typo,
 * unless it stands under `vars`. */
static gboolean check_axis_name(const Term *term, const Selector *known, GError **error)
{
    const char *name = term->key->text;
    if (axis_is_built_in(name) || selector_find(known, name))
        return TRUE;
    g_autofree const char **names = list_axis_names(known);
    const char *closest = term->under_vars ? NULL : suggest_name_closest(name, names);
    if (closest)
        return node_fail(term->key, error,
                         "unknown axis \"%s\"; did you mean \"%s\"? For a new var, write vars: {%s: VALUE}",
                         name, closest, name);
    for (const Field *field = RECIPE_FIELDS; field->key && !term->under_vars; field++)
        if (field->read && g_str_equal(field->key, name))
            return node_fail(term->key, error,
                             "an include names only axes; set %s for its cell under overrides, or for a new "
                             "var write vars: {%s: VALUE}",
                             name, name);
    return check_var_name(term->key, known, error);
}

static char *read_one_value(const Term *term, GError **error)
{
    const char *axis = term->key->text;
    if (!expect_values(axis, term->values, error))
        return NULL;
    gboolean several = node_count(term->values) > 1;
    if (!several || g_str_equal(axis, AXIS_SM))
        return read_axis_value(axis, several ? term->values : node_item(term->values, 0), error);
    node_fail(term->values, error, "an include is one cell; write an entry for each %s", axis);
    return NULL;
}

/* The first entry that names device decides whether it is the built-in axis, unless the matrix has. */
static gboolean check_term(const Term *term, Recipe *recipe, const Selector *known, GError **error)
{
    if (!g_str_equal(term->key->text, AXIS_DEVICE))
        return check_axis_name(term, known, error);
    recipe->has_device_axis |= !term->under_vars && !selector_find(known, AXIS_DEVICE);
    return recipe->has_device_axis ? check_device_values(term->values, error)
                                   : check_axis_name(term, known, error);
}

/* Adds the entry's axes to `known`, with no more than one value each. */
static Axes *read_given_axes(const YamlNode *entry, Recipe *recipe, Selector *known, GError **error)
{
    g_autoptr(GArray) terms = read_terms(entry, error);
    if (!terms)
        return NULL;
    g_autoptr(Axes) given = axes_new();
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        g_autofree char *value = check_term(term, recipe, known, error) ? read_one_value(term, error) : NULL;
        if (!value)
            return NULL;
        axes_set(given, term->key->text, value);
        if (!selector_find(known, term->key->text))
            selector_add(known, term->key->text, value);
    }
    return g_steal_pointer(&given);
}

/* The axes come in the order of `known`, so that all cells list their vars in one order. */
static Axes *read_included_cell(const YamlNode *entry, Recipe *recipe, Selector *known, GError **error)
{
    const Selector *matrix = recipe->matrix;
    g_autoptr(Axes) given = read_given_axes(entry, recipe, known, error);
    if (!given)
        return NULL;
    const Axis *releases = selector_find(matrix, AXIS_CUDA);
    const char *cuda = axes_get(given, AXIS_CUDA);
    if (!cuda && releases)
        cuda = releases->values->pdata[0];
    gboolean without_cuda = g_strcmp0(cuda, CUDA_NONE) == 0;
    EACH (const char, name, given->names) {
        if (without_cuda && axis_needs_cuda(recipe, name)) {
            node_fail(entry, error,
                      "a cell with `cuda: none` has no %s; remove the %s, or name a CUDA release", name,
                      name);
            return NULL;
        }
    }

    Axes *axes = axes_new();
    EACH (const Axis, axis, known->axes) {
        const char *value = axes_get(given, axis->name);
        if (!value && selector_find(matrix, axis->name) &&
            !(without_cuda && axis_needs_cuda(recipe, axis->name)))
            value = axis->values->pdata[0];
        if (value)
            axes_set(axes, axis->name, value);
    }
    return axes;
}

gboolean read_include(const YamlNode *node, gpointer target, GError **error)
{
    Recipe *recipe = target;
    guint64 combinations = recipe->matrix->axes->len ? count_combinations(recipe->matrix) : 0;
    if (combinations + node_count(node) > RECIPE_MAX_CELLS)
        return fail_too_many_cells(node, error);
    g_autoptr(Selector) known = selector_new();
    EACH (const Axis, axis, recipe->matrix->axes)
        selector_add(known, axis->name, axis->values->pdata[0]);
    for (guint i = 0; i < node_count(node); i++) {
        Axes *axes = read_included_cell(node_item(node, i), recipe, known, error);
        if (!axes)
            return FALSE;
        g_ptr_array_add(recipe->include, axes);
    }
    return TRUE;
}
