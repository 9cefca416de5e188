/* Writes out what a recipe says about one cell, as a recipe for that cell alone would say it. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"

static json_t *node_to_json(const YamlNode *node)
{
    if (node->kind == NODE_TEXT)
        return node->blank ? json_null() : encode_text(node->text);
    if (node->kind == NODE_LIST)
        return encode_list(node->items, (Encoder)node_to_json);
    json_t *object = json_object();
    for (guint i = 0; i < node->keys->len; i++)
        json_object_set_new(object, ((const YamlNode *)node->keys->pdata[i])->text,
                            node_to_json(node->items->pdata[i]));
    return object;
}

/* Any key that is not named here counts as a setting, so that a new key cannot be left out of a cell's
 * inputs by mistake. */
static gboolean is_for_whole_build(const char *key)
{
    return g_strv_contains((const char *[]){"matrix", "include", "exclude", "allow_failure", "tiers",
                                            "overrides", "paths", "publish", NULL},
                           key);
}

static const YamlNode *find_value(const Recipe *own, const GPtrArray *applied, const char *key)
{
    for (guint i = applied->len; i-- > 0;) {
        const YamlNode *value = node_get(((const Override *)applied->pdata[i])->node, key);
        if (value && !value->blank)
            return override_drops_key(key, value) ? NULL : value;
    }
    const YamlNode *value = node_get(own->document->root, key);
    return value && !value->blank ? value : NULL;
}

const YamlNode *recipe_find_value(const Recipe *own, const char *key)
{
    g_autoptr(GPtrArray) applied = recipe_applied_overrides(own);
    return find_value(own, applied, key);
}

json_t *recipe_settings(const Recipe *own)
{
    g_autoptr(GPtrArray) applied = recipe_applied_overrides(own);
    json_t *settings = json_object();
    g_auto(GStrv) env = recipe_env(own);
    if (*env)
        json_object_set_new(settings, "env", encode_strv(env));
    for (const Field *field = RECIPE_FIELDS; field->key; field++) {
        if (!field->read || is_for_whole_build(field->key) || g_str_equal(field->key, "env"))
            continue;
        const YamlNode *value = find_value(own, applied, field->key);
        if (value)
            json_object_set_new(settings, field->key, node_to_json(value));
    }
    if (own->without_cuda) {
        json_object_del(settings, "needs");
        json_object_del(settings, "gpu_test");
        json_object_del(settings, "benchmark");
    }
    return settings;
}

char *recipe_settings_hash(const Recipe *own)
{
    g_autoptr(json_t) settings = recipe_settings(own);
    g_autofree char *text = json_dumps(settings, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}
