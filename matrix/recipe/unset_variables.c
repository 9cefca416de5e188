/* Finds the uses of variables that nothing sets, in `env`, `packages` and `image`. */
#include "matrix/recipe/sections.h"

#include "matrix/model/built_in_axes.h"
#include "matrix/model/each.h"
#include "matrix/model/suggest_name.h"
#include "matrix/recipe/variables.h"

#define MAX_WARNINGS 10

static GHashTable *names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void add_assigned(GHashTable *names, GStrv env)
{
    for (; *env; env++)
        g_hash_table_add(names, g_strndup(*env, strcspn(*env, "=")));
}

/* The variables that Heddle or an override sets in some cell. */
static GHashTable *find_known(const Recipe *recipe)
{
    GHashTable *known = names_new();
    g_hash_table_add(known, g_strdup("$"));
    for (const char *const *name = STEP_VARIABLES; *name; name++)
        g_hash_table_add(known, g_strdup(*name));
    for (gsize i = 0; i < BUILT_IN_COUNT; i++)
        if (!BUILT_IN_AXES[i].optional)
            g_hash_table_add(known, variable_of_axis(BUILT_IN_AXES[i].name));
    g_autoptr(Selector) values = recipe_values(recipe);
    EACH (const Axis, axis, values->axes)
        g_hash_table_add(known, variable_of_axis(axis->name));
    EACH (const Override, override, recipe->overrides)
        add_assigned(known, override->values->env);
    return known;
}

static gboolean fail_unset(const YamlNode *node, const char *name, GHashTable *known, const char *otherwise,
                           GError **error)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(known, NULL);
    g_autofree char *as_var = variable_of_axis(name);
    const char *closest = g_hash_table_contains(known, as_var) ? as_var : suggest_name_closest(name, names);
    return closest ? node_fail(node, error, "$%s is not set; did you mean $%s?", name, closest)
                   : node_fail(node, error, "$%s is not set; %s", name, otherwise);
}

static gboolean is_heddles(const char *name)
{
    return g_str_has_prefix(name, "HEDDLE_");
}

/* Adds the variable to `known` first, because `FLAGS: $FLAGS -g` is right even if FLAGS had no value. */
static gboolean check_assignment(const Recipe *recipe, const YamlNode *env, guint index, GHashTable *known,
                                 GError **error)
{
    gboolean is_mapping = env->kind == NODE_MAPPING;
    const YamlNode *value = is_mapping ? env->items->pdata[index] : node_item(env, index);
    const YamlNode *key = is_mapping ? env->keys->pdata[index] : value;
    g_hash_table_add(known, g_strndup(key->text, strcspn(key->text, "=")));
    VariableUse use = {.end = value->text};
    while (variable_next(use.end, &use)) {
        g_autofree char *name = g_strndup(use.name, use.length);
        gboolean image_may_set_it = !is_heddles(name) && recipe_has_images(recipe);
        if (!g_hash_table_contains(known, name) && !image_may_set_it)
            return fail_unset(value, name, known, "set it earlier in env, or write $$ for a dollar sign",
                              error);
    }
    return TRUE;
}

static guint count_assignments(const YamlNode *env)
{
    if (!env)
        return 0;
    return env->kind == NODE_MAPPING ? env->items->len : node_count(env);
}

/* In the recipe's own `env`, an unset variable is empty, and recipes rely on that. So it gets a warning. */
static gboolean check_env(Recipe *recipe, GError **error)
{
    g_autoptr(GHashTable) known = find_known(recipe);
    const YamlNode *env = node_get(recipe->document->root, "env");
    for (guint i = 0; i < count_assignments(env) && recipe->warnings->len < MAX_WARNINGS; i++) {
        g_autoptr(GError) warning = NULL;
        if (!check_assignment(recipe, env, i, known, &warning))
            g_ptr_array_add(recipe->warnings, g_strdup(warning->message));
    }
    add_assigned(known, recipe->env);
    EACH (const Override, override, recipe->overrides) {
        env = node_get(override->node, "env");
        for (guint i = 0; i < count_assignments(env); i++)
            if (!check_assignment(recipe, env, i, known, error))
                return FALSE;
    }
    return TRUE;
}

/* A value that may use $HEDDLE_CUDA and $HEDDLE_VAR_NAME. */
typedef struct {
    const char *key;
    const char *another; /* as in "give the cell ANOTHER" */
    gboolean is_script;  /* any other variable is the shell's affair */
} Expanded;

static const Expanded PACKAGES = {"packages", "other packages", FALSE},
                      REFERENCE = {"image", "another image", FALSE}, SETUP = {"image", "another image", TRUE};

static gboolean check_uses(const Expanded *kind, const YamlNode *texts, const Axes *axes, GError **error)
{
    g_autoptr(GHashTable) known = names_new();
    if (axes_use_cuda(axes))
        g_hash_table_add(known, variable_of_axis(AXIS_CUDA));
    for (guint i = 0; i < axes->names->len; i++)
        if (!axis_is_built_in(axes->names->pdata[i]))
            g_hash_table_add(known, variable_of_axis(axes->names->pdata[i]));
    for (guint i = 0; i < node_count(texts); i++) {
        VariableUse use = {.end = node_item(texts, i)->text};
        while (variable_next(use.end, &use)) {
            g_autofree char *name = g_strndup(use.name, use.length);
            if (g_hash_table_contains(known, name) || (kind->is_script && !is_heddles(name)))
                continue;
            g_autofree char *label = axes_label(axes);
            g_autofree char *way_out =
                *label ? g_strdup_printf(", so give \"%s\" %s in an override", label, kind->another)
                       : g_strdup("");
            g_autofree char *advice = g_strdup_printf(
                "%s can use $HEDDLE_CUDA and $HEDDLE_VAR_NAME only in cells that have a value for it%s",
                kind->key, way_out);
            return fail_unset(node_item(texts, i), name, known, advice, error);
        }
    }
    return TRUE;
}

static gboolean uses_variables(GStrv packages)
{
    for (; *packages; packages++)
        if (strchr(*packages, '$'))
            return TRUE;
    return FALSE;
}

/* Two cells with the same shape have values for the same variables. The caller frees the shape. */
static char *describe_shape(const YamlNode *value, const Axes *axes)
{
    GString *shape = g_string_new(NULL);
    g_string_printf(shape, "%p %d", (const void *)value, axes_use_cuda(axes));
    EACH (const char, name, axes->names)
        g_string_append_printf(shape, " %s", name);
    return g_string_free(shape, FALSE);
}

static gboolean check_packages(const Recipe *recipe, GError **error)
{
    gboolean any = uses_variables(recipe->packages);
    EACH (const Override, override, recipe->overrides)
        any = any || uses_variables(override->values->packages);
    if (!any)
        return TRUE;
    g_autoptr(GHashTable) checked = names_new();
    g_autoptr(GPtrArray) cells = recipe_cells(recipe);
    EACH (const Axes, axes, cells) {
        g_autoptr(Recipe) own = recipe_for_cell(recipe, axes);
        const YamlNode *packages = recipe_find_value(own, "packages");
        if (packages && g_hash_table_add(checked, describe_shape(packages, axes)) &&
            !check_uses(&PACKAGES, packages, axes, error))
            return FALSE;
        if (packages && !check_package_values(packages, axes, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_images(const Recipe *recipe, GError **error)
{
    if (!recipe_has_images(recipe))
        return TRUE;
    g_autoptr(GHashTable) checked = names_new();
    g_autoptr(GPtrArray) cells = recipe_cells(recipe);
    EACH (const Axes, axes, cells) {
        g_autoptr(Recipe) own = recipe_for_cell(recipe, axes);
        if (!own->image.from)
            continue;
        const YamlNode *image = recipe_find_value(own, "image");
        const YamlNode *reference = image->kind == NODE_MAPPING ? node_get(image, "from") : image;
        if (g_hash_table_add(checked, describe_shape(image, axes)) &&
            (!check_uses(&REFERENCE, reference, axes, error) ||
             (own->image.setup && !check_uses(&SETUP, node_get(image, "setup"), axes, error))))
            return FALSE;
        if (!check_image_value(reference, axes, error))
            return FALSE;
    }
    return TRUE;
}

gboolean check_variables_are_set(Recipe *recipe, GError **error)
{
    return check_env(recipe, error) && check_packages(recipe, error) && check_images(recipe, error);
}
