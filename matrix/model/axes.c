#include "matrix/model/axes.h"

#include "matrix/model/built_in_axes.h"

#include <string.h>

Axes *axes_new(void)
{
    Axes *axes = g_new(Axes, 1);
    axes->names = g_ptr_array_new_with_free_func(g_free);
    axes->values = g_ptr_array_new_with_free_func(g_free);
    return axes;
}

Axes *axes_copy(const Axes *axes)
{
    Axes *copy = axes_new();
    for (guint i = 0; i < axes->names->len; i++)
        axes_set(copy, axes->names->pdata[i], axes->values->pdata[i]);
    return copy;
}

void axes_free(Axes *axes)
{
    if (!axes)
        return;
    g_ptr_array_unref(axes->names);
    g_ptr_array_unref(axes->values);
    g_free(axes);
}

const char *axes_get(const Axes *axes, const char *name)
{
    guint at;
    if (!g_ptr_array_find_with_equal_func(axes->names, name, g_str_equal, &at))
        return NULL;
    return axes->values->pdata[at];
}

void axes_set(Axes *axes, const char *name, const char *value)
{
    guint at;
    char *copy = g_strdup(value);
    if (g_ptr_array_find_with_equal_func(axes->names, name, g_str_equal, &at)) {
        g_free(axes->values->pdata[at]);
        axes->values->pdata[at] = copy;
        return;
    }
    g_ptr_array_add(axes->names, g_strdup(name));
    g_ptr_array_add(axes->values, copy);
}

gboolean axis_is_built_in(const char *name)
{
    const BuiltInAxis *axis = built_in_axis_find(name);
    return axis && !axis->optional;
}

gboolean axes_use_cuda(const Axes *axes)
{
    return g_strcmp0(axes_get(axes, AXIS_CUDA), CUDA_NONE) != 0 || axes_get(axes, AXIS_SM);
}

GStrv axes_architectures(const Axes *axes)
{
    const char *sm = axes_get(axes, AXIS_SM);
    return g_strsplit(sm ? sm : "", "+", -1);
}

char *axes_label(const Axes *axes)
{
    GString *label = g_string_new(NULL);
    for (guint i = 0; i < axes->names->len; i++) {
        const char *name = axes->names->pdata[i];
        if (i > 0)
            g_string_append_c(label, ' ');
        const BuiltInAxis *built_in = built_in_axis_find(name);
        if (built_in)
            g_string_append(label, built_in->label_prefix);
        else
            g_string_append_printf(label, "%s=", name);
        g_string_append(label, axes->values->pdata[i]);
    }
    return g_string_free(label, FALSE);
}

char *axes_key(const Axes *axes)
{
    g_autoptr(json_t) json = axes_to_json(axes);
    return json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
}

json_t *axes_to_json(const Axes *axes)
{
    json_t *json = json_object();
    for (guint i = 0; i < axes->names->len; i++)
        json_object_set_new(json, axes->names->pdata[i], encode_text(axes->values->pdata[i]));
    return json;
}

Axes *axes_from_json(const json_t *json)
{
    Axes *axes = axes_new();
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)json, name, value)
        if (json_is_string(value))
            axes_set(axes, name, json_string_value(value));
    return axes;
}

int axis_value_compare(const char *a, const char *b)
{
    return strverscmp(a, b);
}

int axis_value_sort(gconstpointer a, gconstpointer b)
{
    return axis_value_compare(*(char *const *)a, *(char *const *)b);
}
