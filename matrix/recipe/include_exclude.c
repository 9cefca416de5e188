/* The entries of include, exclude and allow_failure, which name cells by their values. */
#include "matrix/recipe/sections.h"

#include "matrix/model/built_in_axes.h"
#include "matrix/model/each.h"
#include "matrix/model/suggest_name.h"

/* One AXIS: VALUES of an entry of include, exclude or allow_failure. */
typedef struct {
    const char *axis;
    const YamlNode *key, *values;
} Term;

static gboolean check_axis_name(const YamlNode *key, const Selector *matrix, GError **error)
{
    if (axis_is_built_in(key->text) || selector_find(matrix, key->text))
        return TRUE;
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (gsize i = 0; i < BUILT_IN_COUNT; i++)
        g_ptr_array_add(names, (gpointer)BUILT_IN_AXES[i].name);
    EACH (const Axis, axis, matrix->axes)
        if (!axis_is_built_in(axis->name))
            g_ptr_array_add(names, axis->name);
    g_autofree char *advice = suggest_name(key->text, (const char *const *)names->pdata);
    return node_fail(key, error, "unknown axis \"%s\"; %s", key->text, advice);
}

/* The project's own axes may be written beside the built-in axes, or under `vars` as in the matrix. */
static gboolean collect_terms(const YamlNode *entry, const Selector *matrix, GArray *terms, GError **error)
{
    if (!node_expect(entry, NODE_MAPPING, error))
        return FALSE;
    if (entry->keys->len == 0)
        return node_fail(entry, error, "this names no axis; name one, or remove it");
    for (guint i = 0; i < entry->keys->len; i++) {
        const YamlNode *key = entry->keys->pdata[i], *values = entry->items->pdata[i];
        if (g_str_equal(key->text, "vars")) {
            if (!collect_terms(values, matrix, terms, error))
                return FALSE;
            continue;
        }
        if (!check_axis_name(key, matrix, error) || !expect_values(key->text, values, error))
            return FALSE;
        for (guint j = 0; j < terms->len; j++)
            if (g_str_equal(g_array_index(terms, Term, j).axis, key->text))
                return node_fail(key, error, "duplicate key \"%s\"; remove one", key->text);
        Term term = {key->text, key, values};
        g_array_append_val(terms, term);
    }
    return TRUE;
}

static Axes *read_included_cell(const YamlNode *entry, const Selector *matrix, GError **error)
{
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    if (!collect_terms(entry, matrix, terms, error))
        return NULL;

    g_autoptr(Axes) axes = axes_new();
    EACH (const Axis, axis, matrix->axes)
        axes_set(axes, axis->name, axis->values->pdata[0]);
    for (guint i = 0; i < terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i);
        gboolean several = node_count(term->values) > 1;
        if (several && !g_str_equal(term->axis, AXIS_SM)) {
            node_fail(term->values, error, "an include is one cell; write an entry for each %s", term->axis);
            return NULL;
        }
        g_autofree char *value =
            read_axis_value(term->axis, several ? term->values : node_item(term->values, 0), error);
        if (!value)
            return NULL;
        axes_set(axes, term->axis, value);
    }
    return g_steal_pointer(&axes);
}

gboolean read_include(const YamlNode *node, gpointer target, GError **error)
{
    Recipe *recipe = target;
    if (count_combinations(recipe->matrix) + node_count(node) > RECIPE_MAX_CELLS)
        return fail_too_many_cells(node, error);
    for (guint i = 0; i < node_count(node); i++) {
        Axes *axes = read_included_cell(node_item(node, i), recipe->matrix, error);
        if (!axes)
            return FALSE;
        g_ptr_array_add(recipe->include, axes);
    }
    return TRUE;
}

/* The state for reading the entries of `exclude` or `allow_failure`. Each entry must select something. */
typedef struct {
    const char *key;
    const Selector *matrix;
    const Selector *offered; /* the values that an entry may name */
    guint values_read;
} SelectorReader;

static gboolean has_value(const Axis *axis, const char *value)
{
    return axis && g_ptr_array_find_with_equal_func(axis->values, value, g_str_equal, NULL);
}

static gboolean fail_not_offered(const SelectorReader *reader, const Axis *offered, const YamlNode *node,
                                 const char *value, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    const char *fat = NULL;
    EACH (char, name, offered->values) {
        g_ptr_array_add(names, name);
        g_auto(GStrv) members = g_strsplit(name, "+", -1);
        if (g_str_equal(offered->name, AXIS_SM) && g_strv_contains((const char *const *)members, value))
            fat = name;
    }
    g_autofree char *advice = fat ? g_strdup_printf("did you mean the fat build \"%s\"?", fat)
                                  : suggest_name(value, (const char *const *)names->pdata);
    return node_fail(node, error, "this %s matches nothing: the matrix has no %s \"%s\"; %s", reader->key,
                     offered->name, value, advice);
}

static gboolean read_term(SelectorReader *reader, const Term *term, Selector *selector, GError **error)
{
    const Axis *offered = selector_find(reader->offered, term->axis);
    if (!offered)
        return node_fail(term->key, error, "this %s matches nothing: the matrix has no %s axis; add it there",
                         reader->key, term->axis);
    reader->values_read += node_count(term->values);
    if (reader->values_read > RECIPE_MAX_SELECTED)
        return node_fail(term->values, error, "%s names more than %d values, which is the limit", reader->key,
                         RECIPE_MAX_SELECTED);

    for (guint i = 0; i < node_count(term->values); i++) {
        const YamlNode *item = node_item(term->values, i);
        g_autofree char *value = read_axis_value(term->axis, item, error);
        if (!value)
            return FALSE;
        if (!has_value(offered, value))
            return fail_not_offered(reader, offered, item, value, error);
        selector_add(selector, term->axis, value);
    }
    return TRUE;
}

static gboolean read_selectors(SelectorReader *reader, const YamlNode *node, GPtrArray *selectors,
                               GError **error)
{
    for (guint i = 0; i < node_count(node); i++) {
        g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
        if (!collect_terms(node_item(node, i), reader->matrix, terms, error))
            return FALSE;
        Selector *selector = selector_new();
        g_ptr_array_add(selectors, selector);
        for (guint j = 0; j < terms->len; j++)
            if (!read_term(reader, &g_array_index(terms, Term, j), selector, error))
                return FALSE;
    }
    return TRUE;
}

gboolean read_exclude(const YamlNode *node, gpointer target, GError **error)
{
    Recipe *recipe = target;
    SelectorReader reader = {.key = "exclude", .matrix = recipe->matrix, .offered = recipe->matrix};
    return read_selectors(&reader, node, recipe->exclude, error);
}

static gboolean selects_from_matrix(const Selector *selector, const Selector *matrix)
{
    EACH (const Axis, axis, selector->axes) {
        gboolean found = FALSE;
        EACH (const char, value, axis->values)
            found = found || has_value(selector_find(matrix, axis->name), value);
        if (!found)
            return FALSE;
    }
    return TRUE;
}

static gboolean selects_a_cell(const Selector *selector, const Recipe *recipe)
{
    if (selects_from_matrix(selector, recipe->matrix))
        return TRUE;
    EACH (const Axes, axes, recipe->include)
        if (selector_matches(selector, axes))
            return TRUE;
    return FALSE;
}

gboolean read_allow_failure(const YamlNode *node, gpointer target, GError **error)
{
    Recipe *recipe = target;
    g_autoptr(Selector) offered = recipe_values(recipe);
    SelectorReader reader = {.key = "allow_failure", .matrix = recipe->matrix, .offered = offered};
    if (!read_selectors(&reader, node, recipe->allow_failure, error))
        return FALSE;
    for (guint i = 0; i < recipe->allow_failure->len; i++)
        if (!selects_a_cell(recipe->allow_failure->pdata[i], recipe))
            return node_fail(
                node_item(node, i), error,
                "this allow_failure matches nothing: no one cell has all these values; split it up");
    return TRUE;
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
