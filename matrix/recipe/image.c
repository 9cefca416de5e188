/* The container image that a recipe asks for. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"
#include "matrix/model/image_reference.h"
#include "matrix/recipe/variables.h"

gboolean recipe_check_image(const char *reference, GError **error)
{
    g_autoptr(ImageReference) parsed = image_reference_parse(reference, error);
    return parsed != NULL;
}

/* A reference with a variable is checked later, with each of the variable's values. */
static gboolean read_reference(const YamlNode *node, gpointer target, GError **error)
{
    return read_text(node, target, error) &&
           (variable_next(node->text, &(VariableUse){0}) || recipe_check_image(node->text, error) ||
            node_prefix_error(node, error));
}

gboolean read_image(const YamlNode *node, gpointer target, GError **error)
{
    static const Field FIELDS[] = {FIELD("from", read_reference, RecipeImage, from),
                                   FIELD("setup", read_script, RecipeImage, setup),
                                   {0}};
    RecipeImage *image = target;
    if (override_drops_key("image", node))
        return TRUE;
    if (node->kind != NODE_MAPPING)
        return read_reference(node, &image->from, error);
    return read_fields(node, FIELDS, image, error) &&
           (image->from ||
            node_fail(node, error, "this names no image; add `from`, as in `from: ubuntu:22.04`"));
}

gboolean recipe_has_images(const Recipe *recipe)
{
    EACH (const Override, override, recipe->overrides)
        if (override->values->image.from)
            return TRUE;
    return recipe->image.from != NULL;
}

/* Any word counts, because a script has many ways to read a variable, such as ${HEDDLE_CUDA/./-}. */
static gboolean names_axis(const char *text, const char *axis)
{
    if (!text || (axis_is_built_in(axis) && !g_str_equal(axis, AXIS_CUDA)))
        return FALSE;
    g_autofree char *variable = variable_of_axis(axis);
    for (const char *at = text; (at = strstr(at, variable));) {
        at += strlen(variable);
        if (!g_ascii_isalnum(*at) && *at != '_')
            return TRUE;
    }
    return FALSE;
}

gboolean recipe_image_names_axis(const Recipe *own, const char *axis)
{
    return names_axis(own->image.from, axis) || names_axis(own->image.setup, axis);
}

char *recipe_image_reference(const Recipe *own, const Axes *axes)
{
    return own->image.from ? variables_expand_axes(own->image.from, axes) : NULL;
}

/* The variables are set on the script's first line, so that bash's messages have the right line numbers. */
char *recipe_image_setup(const Recipe *own, const Axes *axes)
{
    if (!own->image.setup)
        return NULL;
    GString *script = g_string_new(NULL);
    for (guint i = 0; i < axes->names->len; i++) {
        if (!names_axis(own->image.setup, axes->names->pdata[i]))
            continue;
        g_autofree char *variable = variable_of_axis(axes->names->pdata[i]);
        g_autofree char *value = g_shell_quote(axes->values->pdata[i]);
        g_string_append_printf(script, "export %s=%s; ", variable, value);
    }
    return g_string_free(g_string_append(script, own->image.setup), FALSE);
}

gboolean check_image_value(const YamlNode *reference, const Axes *given, GError **error)
{
    /* Any release will do for one that is left to the machine. */
    g_autoptr(Axes) axes = axes_copy(given);
    if (!axes_get(axes, AXIS_CUDA))
        axes_set(axes, AXIS_CUDA, "12.9");
    g_autofree char *expanded = variables_expand_axes(reference->text, axes);
    g_autoptr(GError) problem = NULL;
    g_autofree char *label = recipe_check_image(expanded, &problem) ? NULL : axes_label(given);
    return !label || node_fail(reference, error, "%s%s%s%s", *label ? "for " : "", label, *label ? ", " : "",
                               problem->message);
}
