/* The packages that a recipe asks for. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"
#include "matrix/recipe/variables.h"

#define OPERATORS "=<>!~,|"
#define EXPECTED "expected a conda-forge package, like eigen or cmake=3.28, not \"%.300s\""

/* Lower case, with no space at either end or around an operator. */
static char *canonical_spec(const char *text)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    GString *spec = g_string_new(NULL);
    for (const char *at = lower; *at;) {
        gsize spaces = strspn(at, " \t\r\n");
        if (spaces && (strchr(OPERATORS, at[-1]) || strchr(OPERATORS, at[spaces])))
            at += spaces;
        else
            g_string_append_c(spec, *at++);
    }
    return g_string_free(spec, FALSE);
}

/* Package names become arguments of an installer that runs outside the sandbox. So a name must not look
 * like an option, a channel, a URL or a file. */
static gboolean is_spec(const char *spec)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern,
                          g_regex_new("^(?!.*\\.(conda|bz2|ya?ml|txt|json|lock)\\z)[a-z0-9_][a-z0-9_.+-]*"
                                      "([=<>!~]=?[0-9*][a-z0-9_.*+,|=<>!~]*)?\\z",
                                      G_REGEX_RAW, 0, NULL));
    return g_regex_match(pattern, spec, 0, NULL);
}

static gboolean has_variable(const char *text)
{
    return variable_next(text, &(VariableUse){0});
}

/* A package with a variable is checked later, with each of the variable's values. */
static gboolean read_package(const YamlNode *node, gpointer target, GError **error)
{
    if (!node_expect(node, NODE_TEXT, error))
        return FALSE;
    g_autofree char *package = has_variable(node->text) ? g_strdup(node->text) : canonical_spec(node->text);
    if (!has_variable(package) && !is_spec(package))
        return node_fail(node, error, EXPECTED, node->text);
    *(char **)target = g_steal_pointer(&package);
    return TRUE;
}

gboolean read_packages(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_package, target, error);
}

static char *expand_spec(const char *text, const Axes *axes)
{
    g_autofree char *expanded = variables_expand_axes(text, axes);
    return canonical_spec(expanded);
}

GStrv recipe_packages(const Recipe *own, const Axes *axes)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    for (GStrv package = own->packages; *package; package++)
        g_ptr_array_add(all, expand_spec(*package, axes));
    if (all->len > 0)
        text_sort((char **)all->pdata, all->len);
    g_autoptr(GStrvBuilder) specs = g_strv_builder_new();
    for (guint i = 0; i < all->len; i++)
        if (i == 0 || !g_str_equal(all->pdata[i], all->pdata[i - 1]))
            g_strv_builder_add(specs, all->pdata[i]);
    return g_strv_builder_end(specs);
}

gboolean recipe_check_package(const char *spec, GError **error)
{
    return is_spec(spec) || heddle_fail(error, HEDDLE_ERROR_RECIPE, EXPECTED, spec);
}

gboolean check_package_values(const YamlNode *packages, const Axes *given, GError **error)
{
    /* Any release will do for one that is left to the machine. */
    g_autoptr(Axes) axes = axes_copy(given);
    if (!axes_get(axes, AXIS_CUDA))
        axes_set(axes, AXIS_CUDA, "12.9");
    for (guint i = 0; i < node_count(packages); i++) {
        const YamlNode *package = node_item(packages, i);
        g_autofree char *spec = has_variable(package->text) ? expand_spec(package->text, axes) : NULL;
        g_autofree char *label = spec && !is_spec(spec) ? axes_label(given) : NULL;
        if (label)
            return node_fail(package, error, EXPECTED "%s%s", spec, *label ? ", which it gives for " : "",
                             label);
    }
    return TRUE;
}
