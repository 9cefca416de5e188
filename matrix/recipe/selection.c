/* The cells that a user selects on a command line or in a request. */
#include "matrix/recipe/sections.h"

#include "matrix/model/axis_range.h"
#include "matrix/model/each.h"
#include "matrix/recipe/normalize.h"

gboolean recipe_parse_selection(Selector *selector, const char *text, GError **error)
{
    const char *sign = strpbrk(text, "=<>");
    g_autofree char *name = sign ? g_strstrip(g_strndup(text, sign - text)) : NULL;
    if (!name || !is_variable_name(name))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "expected AXIS=VALUE, like cuda=12.9, not \"%s\"",
                           text);

    /* No value of a built-in axis holds a comma, while a project's own may. */
    const char *values = sign + (*sign == '=');
    g_autofree char *lower = g_ascii_strdown(name, -1);
    gboolean built_in = axis_is_built_in(lower), is_range = built_in && axis_range_is_range(values);
    const char *axis = built_in ? lower : name;
    gboolean is_list = built_in || (g_str_equal(name, AXIS_DEVICE) &&
                                    g_regex_match_simple("^(nvcc|clang)(,(nvcc|clang))*$", values, 0, 0));
    g_auto(GStrv) texts = is_list && *values && !is_range ? g_strsplit(values, ",", -1)
                                                          : g_strdupv((char *[]){(char *)values, NULL});
    for (char **typed = texts; *typed; typed++) {
        g_autofree char *value =
            is_range ? normalize_axis_range(axis, *typed, error) : normalize_axis_value(axis, *typed, error);
        if (!value)
            return FALSE;
        selector_add(selector, axis, value);
    }
    return TRUE;
}

Selector *recipe_resolve_selection(const Selector *selection, const Selector *offered, GError **error)
{
    g_autoptr(Selector) selector = selector_new();
    EACH (const Axis, axis, selection->axes) {
        const Axis *known = selector_find(offered, axis->name);
        EACH (const char, text, axis->values) {
            if (!axis_range_is_range(text) || (known && axis_selects(known, text))) {
                selector_add(selector, axis->name, text);
                continue;
            }
            g_autofree char *range = normalize_axis_range(axis->name, text, error);
            if (!range)
                return NULL;
            selector_add_range(selector, axis->name, range);
        }
    }
    return g_steal_pointer(&selector);
}
