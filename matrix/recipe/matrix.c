/* The recipe's matrix: its axes and their values. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"
#include "matrix/recipe/device.h"
#include "matrix/recipe/normalize.h"

char *read_axis_value(const char *axis, const YamlNode *node, GError **error)
{
    if (node->kind == NODE_LIST && g_str_equal(axis, AXIS_SM)) {
        g_autoptr(GString) members = g_string_new(NULL);
        EACH (const YamlNode, item, node->items) {
            g_autofree char *member = read_axis_value(axis, item, error);
            if (!member)
                return NULL;
            g_string_append_printf(members, "%s%s", members->len ? "+" : "", member);
        }
        char *fat = normalize_axis_value(axis, members->str, error);
        if (!fat)
            node_prefix_error(node, error);
        return fat;
    }
    if (!node_expect(node, NODE_TEXT, error))
        return NULL;
    char *value = normalize_axis_value(axis, node->text, error);
    if (!value)
        node_prefix_error(node, error);
    return value;
}

gboolean expect_values(const char *axis, const YamlNode *node, GError **error)
{
    return node_count(node) > 0 ||
           node_fail(node, error, "%s has no value; give one, or remove the key", axis);
}

guint64 count_combinations(const Selector *matrix)
{
    guint64 count = 1;
    EACH (const Axis, axis, matrix->axes)
        count *= axis->values->len;
    return count;
}

gboolean fail_too_many_cells(const YamlNode *node, GError **error)
{
    return node_fail(node, error, "with these the matrix has more than %d cells, which is the limit",
                     RECIPE_MAX_CELLS);
}

static gboolean read_axis(const char *axis, const YamlNode *node, Selector *matrix, GError **error)
{
    if (!expect_values(axis, node, error))
        return FALSE;
    if (count_combinations(matrix) * node_count(node) > RECIPE_MAX_CELLS)
        return fail_too_many_cells(node, error);
    for (guint i = 0; i < node_count(node); i++) {
        g_autofree char *value = read_axis_value(axis, node_item(node, i), error);
        if (!value)
            return FALSE;
        selector_add(matrix, axis, value);
    }
    return TRUE;
}

gboolean check_var_name(const YamlNode *key, const Selector *matrix, GError **error)
{
    if (!is_variable_name(key->text) || strlen(key->text) > VAR_MAX_BYTES)
        return node_fail(key, error, "\"%s\" cannot be part of $HEDDLE_VAR_NAME; use letters, digits and _",
                         key->text);
    g_autofree char *lower = g_ascii_strdown(key->text, -1);
    if (axis_is_built_in(lower) || g_str_equal(lower, "vars"))
        return node_fail(key, error, "\"%s\" is a key of matrix itself; move it there, or pick another name",
                         lower);
    guint vars = 0;
    EACH (const Axis, axis, matrix->axes) {
        if (g_ascii_strcasecmp(axis->name, key->text) == 0)
            return node_fail(key, error, "\"%s\" and \"%s\" would share one variable; rename one", axis->name,
                             key->text);
        vars += !axis_is_built_in(axis->name);
    }
    return vars < RECIPE_MAX_VARS ||
           node_fail(key, error, "more than %d vars, which is the limit", RECIPE_MAX_VARS);
}

static gboolean read_vars(const YamlNode *node, gpointer matrix, GError **error)
{
    if (!node_expect(node, NODE_MAPPING, error))
        return FALSE;
    for (guint i = 0; i < node->keys->len; i++) {
        const YamlNode *key = node->keys->pdata[i];
        if (!check_var_name(key, matrix, error) ||
            !read_axis(key->text, node->items->pdata[i], matrix, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_cuda(const YamlNode *node, gpointer matrix, GError **error)
{
    return read_axis(AXIS_CUDA, node, matrix, error);
}

static gboolean read_compiler(const YamlNode *node, gpointer matrix, GError **error)
{
    return read_axis(AXIS_COMPILER, node, matrix, error);
}

static gboolean read_cpu(const YamlNode *node, gpointer matrix, GError **error)
{
    return read_axis(AXIS_CPU, node, matrix, error);
}

static gboolean read_sm(const YamlNode *node, gpointer matrix, GError **error)
{
    return read_axis(AXIS_SM, node, matrix, error);
}

static gboolean read_device(const YamlNode *node, gpointer matrix, GError **error)
{
    return check_device_values(node, error) && read_axis(AXIS_DEVICE, node, matrix, error);
}

gboolean read_matrix(const YamlNode *node, gpointer target, GError **error)
{
    static const Field FIELDS[] = {
        SECTION(AXIS_CUDA, read_cuda),
        SECTION(AXIS_COMPILER, read_compiler),
        SECTION(AXIS_CPU, read_cpu),
        SECTION(AXIS_SM, read_sm),
        SECTION(AXIS_DEVICE, read_device),
        SECTION("vars", read_vars),
        MISPLACED("include", "it goes beside matrix, not inside it"),
        MISPLACED("exclude", "it goes beside matrix, not inside it"),
        {.advice = "the axes are cuda, compiler, cpu, sm and device, and the project's own go under vars"},
    };
    Recipe *recipe = target;
    if (!read_fields(node, FIELDS, recipe->matrix, error))
        return FALSE;
    recipe->has_device_axis = node_get(node, AXIS_DEVICE) != NULL;
    return TRUE;
}
