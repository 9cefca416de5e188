#include "matrix/model/input_difference.h"

static void difference_free(InputDifference *difference)
{
    g_free(difference->input);
    json_decref(difference->from);
    json_decref(difference->to);
    g_free(difference);
}

GPtrArray *input_differences_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)difference_free);
}

static json_t *hold(const json_t *value)
{
    return value ? json_incref((json_t *)value) : json_null();
}

void input_differences_add(GPtrArray *differences, const char *input, const json_t *from, const json_t *to)
{
    InputDifference *difference = g_new(InputDifference, 1);
    *difference = (InputDifference){g_strdup(input), hold(from), hold(to)};
    g_ptr_array_add(differences, difference);
}

static json_t *difference_to_json(const InputDifference *difference)
{
    return json_pack("{so sO sO}", "input", encode_text(difference->input), "from", difference->from, "to",
                     difference->to);
}

json_t *input_differences_to_json(const GPtrArray *differences)
{
    return encode_list(differences, (Encoder)difference_to_json);
}

GPtrArray *input_differences_from_json(const json_t *json)
{
    GPtrArray *differences = input_differences_new();
    size_t i;
    const json_t *item;
    json_array_foreach (json, i, item)
        input_differences_add(differences, peek_text(item, "input"), json_object_get(item, "from"),
                              json_object_get(item, "to"));
    return differences;
}
