/* The variables that a recipe gives its steps. */
#include "matrix/recipe/sections.h"

#include <string.h>

gboolean is_variable_name(const char *name)
{
    return *name && !g_ascii_isdigit(*name) &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

static gboolean check_variable(const YamlNode *node, const char *name, GError **error)
{
    if (!is_variable_name(name))
        return node_fail(node, error, "\"%s\" cannot name a variable; use letters, digits and _", name);
    if (g_str_has_prefix(name, "HEDDLE_"))
        return node_fail(node, error, "Heddle sets the variables that start with HEDDLE_; pick another name");
    return TRUE;
}

static gboolean read_assignment(const YamlNode *node, gpointer target, GError **error)
{
    if (!read_text(node, target, error))
        return FALSE;
    const char *sign = strchr(node->text, '=');
    if (!sign)
        return node_fail(node, error, "\"%s\" has no value; write NAME: VALUE", node->text);
    g_autofree char *name = g_strndup(node->text, sign - node->text);
    return check_variable(node, name, error);
}

gboolean read_env(const YamlNode *node, gpointer target, GError **error)
{
    if (node->kind != NODE_MAPPING)
        return read_list(node, read_assignment, target, error);

    g_autoptr(GStrvBuilder) assignments = g_strv_builder_new();
    for (guint i = 0; i < node->keys->len; i++) {
        const YamlNode *key = node->keys->pdata[i], *value = node->items->pdata[i];
        if (!check_variable(key, key->text, error) || !node_expect(value, NODE_TEXT, error))
            return FALSE;
        g_autofree char *assignment = g_strconcat(key->text, "=", value->text, NULL);
        g_strv_builder_add(assignments, assignment);
    }
    g_strfreev(*(GStrv *)target);
    *(GStrv *)target = g_strv_builder_end(assignments);
    return TRUE;
}
