/* Selectors: sets of cells, chosen by their axis values. */
#include "matrix/model/axes.h"

#include "matrix/model/axis_range.h"
#include "matrix/model/each.h"

static void axis_free(Axis *axis)
{
    g_free(axis->name);
    g_ptr_array_unref(axis->values);
    g_ptr_array_unref(axis->ranges);
    g_free(axis);
}

Selector *selector_new(void)
{
    Selector *selector = g_new(Selector, 1);
    selector->axes = g_ptr_array_new_with_free_func((GDestroyNotify)axis_free);
    return selector;
}

void selector_free(Selector *selector)
{
    if (!selector)
        return;
    g_ptr_array_unref(selector->axes);
    g_free(selector);
}

const Axis *selector_find(const Selector *selector, const char *name)
{
    EACH (const Axis, axis, selector->axes)
        if (g_str_equal(axis->name, name))
            return axis;
    return NULL;
}

static Axis *find_or_add(Selector *selector, const char *name)
{
    Axis *axis = (Axis *)selector_find(selector, name);
    if (!axis) {
        axis = g_new(Axis, 1);
        *axis = (Axis){g_strdup(name), g_ptr_array_new_with_free_func(g_free),
                       g_ptr_array_new_with_free_func(g_free)};
        g_ptr_array_add(selector->axes, axis);
    }
    return axis;
}

static void add_once(GPtrArray *texts, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, g_strdup(text));
}

void selector_add(Selector *selector, const char *name, const char *value)
{
    add_once(find_or_add(selector, name)->values, value);
}

void selector_add_range(Selector *selector, const char *name, const char *range)
{
    add_once(find_or_add(selector, name)->ranges, range);
}

gboolean axis_selects(const Axis *axis, const char *value)
{
    EACH (const char, range, axis->ranges)
        if (axis_range_holds(axis->name, range, value))
            return TRUE;
    return g_ptr_array_find_with_equal_func(axis->values, value, g_str_equal, NULL);
}

gboolean selector_matches(const Selector *selector, const Axes *axes)
{
    EACH (const Axis, axis, selector->axes) {
        const char *value = axes_get(axes, axis->name);
        if (!value || !axis_selects(axis, value))
            return FALSE;
    }
    return TRUE;
}

gboolean selectors_match(const GPtrArray *selectors, const Axes *axes)
{
    EACH (const Selector, selector, selectors)
        if (selector_matches(selector, axes))
            return TRUE;
    return FALSE;
}

json_t *selector_to_json(const Selector *selector)
{
    if (!selector)
        return json_null();
    json_t *json = json_object();
    EACH (const Axis, axis, selector->axes)
        json_object_set_new(json, axis->name, encode_list(axis->values, (Encoder)encode_text));
    return json;
}

Selector *selector_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    Selector *selector = selector_new();
    const char *name;
    json_t *list;
    json_object_foreach ((json_t *)json, name, list) {
        g_auto(GStrv) values = decode_strv(json, name);
        for (char **value = values; *value; value++)
            selector_add(selector, name, *value);
    }
    return selector;
}
