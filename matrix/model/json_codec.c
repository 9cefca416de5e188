#include "matrix/model/json_codec.h"

json_t *encode_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *encode_strv(char *const *strings)
{
    json_t *array = json_array();
    for (; strings && *strings; strings++)
        json_array_append_new(array, encode_text(*strings));
    return array;
}

json_t *encode_list(const GPtrArray *items, Encoder encode)
{
    json_t *array = json_array();
    for (guint i = 0; items && i < items->len; i++)
        json_array_append_new(array, encode(items->pdata[i]));
    return array;
}

json_t *encode_time(gint64 milliseconds)
{
    g_autoptr(GDateTime) time = milliseconds ? g_date_time_new_from_unix_utc(milliseconds / 1000) : NULL;
    if (!time)
        return json_null();
    g_autofree char *seconds = g_date_time_format(time, "%FT%T");
    return json_sprintf("%s.%03dZ", seconds, (int)(milliseconds % 1000));
}

json_t *encode_id(gint64 id)
{
    return id ? json_integer(id) : json_null();
}

char *encode_document(const json_t *json)
{
    return json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

const char *peek_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

char *decode_text(const json_t *object, const char *key)
{
    return g_strdup(peek_text(object, key));
}

GStrv decode_strv(const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_strv_builder_add(strings, json_string_value(json_array_get(array, i)));
    return g_strv_builder_end(strings);
}

GPtrArray *decode_list(const json_t *object, const char *key, Decoder decode, GDestroyNotify free_item)
{
    const json_t *array = json_object_get(object, key);
    GPtrArray *items = g_ptr_array_new_with_free_func(free_item);
    for (size_t i = 0; i < json_array_size(array); i++)
        g_ptr_array_add(items, decode(json_array_get(array, i)));
    return items;
}

gint64 decode_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

gboolean decode_boolean(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

int decode_name(const char *const *names, const char *name, int otherwise)
{
    for (int i = 0; name && names[i]; i++)
        if (g_str_equal(names[i], name))
            return i;
    return otherwise;
}

json_t *encode_variables(char *const *variables)
{
    if (!variables)
        return json_null();
    json_t *object = json_object();
    for (; *variables; variables++) {
        g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);
        json_object_set_new(object, parts[0], encode_text(parts[1]));
    }
    return object;
}

GStrv decode_variables(const json_t *object, const char *key)
{
    json_t *values = json_object_get(object, key);
    if (!json_is_object(values))
        return NULL;
    GStrv variables = g_new0(char *, json_object_size(values) + 1), next = variables;
    const char *name;
    const json_t *value;
    json_object_foreach (values, name, value)
        if (json_is_string(value))
            *next++ = g_strconcat(name, "=", json_string_value(value), NULL);
    return variables;
}
