/* The selectors of a recipe, which name cells by their values and by ranges. */
#include "matrix/recipe/sections.h"

#include "matrix/model/axis_range.h"
#include "matrix/model/built_in_axes.h"
#include "matrix/model/each.h"
#include "matrix/model/suggest_name.h"
#include "matrix/recipe/device.h"
#include "matrix/recipe/normalize.h"

const char **list_axis_names(const Selector *known)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (gsize i = 0; i < BUILT_IN_COUNT; i++)
        g_ptr_array_add(names, (gpointer)BUILT_IN_AXES[i].name);
    EACH (const Axis, axis, known->axes)
        if (!built_in_axis_find(axis->name))
            g_ptr_array_add(names, axis->name);
    return (const char **)g_ptr_array_free(names, FALSE);
}

/* The project's own axes may be written beside the built-in axes, or under `vars` as in the matrix. */
static gboolean collect_terms(const YamlNode *entry, gboolean under_vars, GArray *terms, GError **error)
{
    if (!node_expect(entry, NODE_MAPPING, error))
        return FALSE;
    if (entry->keys->len == 0)
        return node_fail(entry, error, "this names no axis; name one, or remove it");
    for (guint i = 0; i < entry->keys->len; i++) {
        Term term = {entry->keys->pdata[i], entry->items->pdata[i], under_vars};
        if (g_str_equal(term.key->text, "vars")) {
            if (!collect_terms(term.values, TRUE, terms, error))
                return FALSE;
            continue;
        }
        if (terms->len > BUILT_IN_COUNT + RECIPE_MAX_VARS)
            return node_fail(term.key, error, "more than %d vars, which is the limit", RECIPE_MAX_VARS);
        for (guint j = 0; j < terms->len; j++)
            if (g_str_equal(g_array_index(terms, Term, j).key->text, term.key->text))
                return node_fail(term.key, error, "duplicate key \"%s\"; remove one", term.key->text);
        g_array_append_val(terms, term);
    }
    return TRUE;
}

GArray *read_terms(const YamlNode *entry, GError **error)
{
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Term));
    return collect_terms(entry, FALSE, terms, error) ? g_steal_pointer(&terms) : NULL;
}

SelectorReader selector_reader_new(const char *key, const char *what, const Recipe *recipe)
{
    return (SelectorReader){
        .key = key, .what = what, .recipe = recipe, .with_includes = TRUE, .offered = recipe_values(recipe)};
}

void selector_reader_clear(SelectorReader *reader)
{
    selector_free(reader->offered);
}

/* The values that the reader's selectors may name. */
static const Selector *offered_by(const SelectorReader *reader)
{
    return reader->with_includes ? reader->offered : reader->recipe->matrix;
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
    return node_fail(node, error, "this %s matches nothing: the matrix has no %s \"%s\"; %s", reader->what,
                     offered->name, value, advice);
}

static gboolean read_range(const SelectorReader *reader, const Axis *offered, const YamlNode *node,
                           Selector *selector, GError **error)
{
    g_autofree char *range = normalize_axis_range(offered->name, node->text, error);
    if (!range)
        return node_prefix_error(node, error);
    selector_add_range(selector, offered->name, range);
    EACH (const char, value, offered->values)
        if (axis_range_holds(offered->name, range, value))
            return TRUE;
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    g_ptr_array_extend(names, offered->values, NULL, NULL);
    g_autofree char *advice = suggest_name_list((const char *const *)names->pdata);
    return node_fail(node, error,
                     "this %s matches nothing: the matrix has no %s %s; let the range hold one of: %s",
                     reader->what, offered->name, range, advice);
}

static gboolean read_value(const SelectorReader *reader, const Axis *offered, const YamlNode *node,
                           Selector *selector, GError **error)
{
    /* A var's value may look like a range, and is then a value. */
    if (node->kind == NODE_TEXT && axis_range_is_range(node->text) && !axis_selects(offered, node->text))
        return read_range(reader, offered, node, selector, error);
    g_autofree char *value = read_axis_value(offered->name, node, error);
    if (!value)
        return FALSE;
    selector_add(selector, offered->name, value);
    return axis_selects(offered, value) || fail_not_offered(reader, offered, node, value, error);
}

static gboolean fail_no_axis(const SelectorReader *reader, const YamlNode *key, GError **error)
{
    if (selector_find(reader->offered, key->text))
        return node_fail(key, error,
                         "this %s matches nothing: only an include has %s, and an include cannot be "
                         "excluded; remove it instead",
                         reader->what, key->text);
    if (built_in_axis_find(key->text))
        return node_fail(key, error, "this %s matches nothing: the matrix has no %s axis; add it there",
                         reader->what, key->text);
    g_autofree const char **names = list_axis_names(offered_by(reader));
    g_autofree char *advice = suggest_name(key->text, names);
    return node_fail(key, error, "unknown axis \"%s\"; %s", key->text, advice);
}

static gboolean read_term(SelectorReader *reader, const Term *term, Selector *selector, GError **error)
{
    const Axis *offered = selector_find(offered_by(reader), term->key->text);
    if (!offered)
        return fail_no_axis(reader, term->key, error);
    if (!expect_values(offered->name, term->values, error))
        return FALSE;
    reader->values_read += node_count(term->values);
    if (reader->values_read > RECIPE_MAX_SELECTED)
        return node_fail(term->values, error, "%s names more than %d values, which is the limit", reader->key,
                         RECIPE_MAX_SELECTED);
    for (guint i = 0; i < node_count(term->values); i++)
        if (!read_value(reader, offered, node_item(term->values, i), selector, error))
            return FALSE;
    return TRUE;
}

static gboolean selects_a_combination(const Selector *selector, const Recipe *recipe)
{
    const Selector *matrix = recipe->matrix;
    gboolean needs_toolkit = FALSE;
    EACH (const Axis, axis, selector->axes)
        needs_toolkit |= axis_needs_cuda(recipe, axis->name);
    EACH (const Axis, axis, selector->axes) {
        const Axis *offered = selector_find(matrix, axis->name);
        gboolean is_cuda = g_str_equal(axis->name, AXIS_CUDA), found = FALSE;
        for (guint i = 0; offered && !found && i < offered->values->len; i++)
            found = axis_selects(axis, offered->values->pdata[i]) &&
                    !(needs_toolkit && is_cuda && g_str_equal(offered->values->pdata[i], CUDA_NONE));
        if (!found)
            return FALSE;
    }
    return TRUE;
}

static gboolean selects_a_cell(const SelectorReader *reader, const Selector *selector)
{
    if (selects_a_combination(selector, reader->recipe))
        return TRUE;
    EACH (const Axes, axes, reader->recipe->include)
        if (reader->with_includes && selector_matches(selector, axes))
            return TRUE;
    return FALSE;
}

Selector *read_selector(SelectorReader *reader, const YamlNode *entry, GError **error)
{
    g_autoptr(GArray) terms = read_terms(entry, error);
    if (!terms)
        return NULL;
    g_autoptr(Selector) selector = selector_new();
    for (guint i = 0; i < terms->len; i++)
        if (!read_term(reader, &g_array_index(terms, Term, i), selector, error))
            return NULL;
    if (selects_a_cell(reader, selector))
        return g_steal_pointer(&selector);
    node_fail(entry, error, "this %s matches nothing: no one cell has all these values; split it up",
              reader->what);
    return NULL;
}

gboolean read_selectors(SelectorReader *reader, const YamlNode *node, GPtrArray *selectors, GError **error)
{
    for (guint i = 0; i < node_count(node); i++) {
        Selector *selector = read_selector(reader, node_item(node, i), error);
        if (!selector)
            return FALSE;
        g_ptr_array_add(selectors, selector);
    }
    return TRUE;
}

gboolean read_exclude(const YamlNode *node, gpointer target, GError **error)
{
    Recipe *recipe = target;
    g_auto(SelectorReader) reader = selector_reader_new("exclude", "exclude", recipe);
    reader.with_includes = FALSE;
    return read_selectors(&reader, node, recipe->exclude, error);
}

gboolean read_allow_failure(const YamlNode *node, gpointer target, GError **error)
{
    Recipe *recipe = target;
    g_auto(SelectorReader) reader = selector_reader_new("allow_failure", "allow_failure", recipe);
    return read_selectors(&reader, node, recipe->allow_failure, error);
}
