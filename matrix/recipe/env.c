/* The variables that a recipe gives its steps. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"
#include "matrix/recipe/variables.h"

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

/* One more than the index of the last entry that sets the variable, or 0 if none does. */
static guint find_end(const GPtrArray *env, const char *name, gsize length)
{
    guint end = env->len;
    while (end > 0 && (strncmp(env->pdata[end - 1], name, length) != 0 ||
                       ((const char *)env->pdata[end - 1])[length] != '='))
        end--;
    return end;
}

/* Puts the entry as early as it can go, which is after its own earlier value and after the variables that it
 * uses. The entries that follow then see the new value. */
static void merge_entry(GPtrArray *env, const char *entry)
{
    gsize length = strcspn(entry, "=");
    guint own_end = find_end(env, entry, length), at = own_end;
    gboolean extends = FALSE;
    VariableUse use = {.end = entry};
    while (variable_next(use.end, &use)) {
        guint end = find_end(env, use.name, use.length);
        extends = extends || end == own_end;
        at = MAX(at, end);
    }
    if (at > 0 && at == own_end && !extends)
        env->pdata[at - 1] = (char *)entry;
    else
        g_ptr_array_insert(env, (int)at, (char *)entry);
}

GStrv recipe_env_filtered(const Recipe *own, EntryFilter *wanted, gconstpointer context)
{
    g_autoptr(GPtrArray) env = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (char **entry = own->env; *entry; entry++)
        g_ptr_array_add(env, *entry);
    g_autoptr(GPtrArray) applied = recipe_applied_overrides(own);
    EACH (const Override, override, applied)
        for (char **entry = override->values->env; *entry; entry++)
            if (!wanted || wanted(override, *entry, context))
                merge_entry(env, *entry);
    return g_strdupv((GStrv)env->pdata);
}

GStrv recipe_env(const Recipe *own)
{
    return recipe_env_filtered(own, NULL, NULL);
}
