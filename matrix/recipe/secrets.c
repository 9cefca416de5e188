/* The secrets that steps name. A recipe never holds their values. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"
#include "matrix/model/outcome.h"

#define MAX_NAME_BYTES 100

gboolean recipe_check_secret_name(const char *name, GError **error)
{
    /* The message does not quote the name, because a wrong name is usually the secret's value, typed by
     * mistake. */
    return (is_variable_name(name) && strlen(name) <= MAX_NAME_BYTES && !g_str_has_prefix(name, "HEDDLE_")) ||
           heddle_fail(
               error, HEDDLE_ERROR_USAGE,
               "a secret is named like a variable, with up to %d letters, digits and _, and not HEDDLE_ "
               "first",
               MAX_NAME_BYTES);
}

static gboolean read_secret(const YamlNode *node, gpointer target, GError **error)
{
    return read_text(node, target, error) &&
           (recipe_check_secret_name(node->text, error) || node_prefix_error(node, error));
}

gboolean read_secrets(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_secret, target, error);
}

static void add_secrets(const Recipe *recipe, const char *step, GPtrArray *names)
{
    const struct {
        const char *name;
        GStrv secrets;
    } steps[] = {{STEP_FETCH, recipe->fetch_secrets},
                 {STEP_BUILD, recipe->build_secrets},
                 {STEP_TEST, recipe->test.secrets},
                 {STEP_GPU_TEST, recipe->gpu_test.secrets}};
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++)
        if (!step || g_str_equal(step, steps[i].name))
            for (char **name = steps[i].secrets; *name; name++)
                g_ptr_array_add(names, g_strdup(*name));
}

GStrv recipe_secrets(const Recipe *recipe, const char *step)
{
    if (g_strcmp0(step, STEP_PUBLISH) == 0)
        return g_strdupv(recipe->publish.secrets);
    GPtrArray *names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    add_secrets(recipe, step, names);
    if (!recipe->whole)
        EACH (const Override, override, recipe->overrides)
            add_secrets(override->values, step, names);
    return (GStrv)g_ptr_array_free(names, FALSE);
}
