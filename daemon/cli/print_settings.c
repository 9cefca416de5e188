#include "daemon/cli/print_settings.h"

#include "daemon/cli/output.h"
#include "matrix/model/cell.h"
#include "matrix/model/each.h"
#include "matrix/model/text.h"
#include "matrix/plan/package_set.h"

#define MAX_GROUPS 24
#define MAX_CELLS_NAMED 4

json_t *settings_to_json(const Recipe *own, const Axes *axes)
{
    json_t *settings = recipe_settings(own);
    g_autoptr(PackageSet) packages = package_set_new(own, axes);
    if (packages)
        json_object_set_new(settings, "packages", encode_strv(packages->specs));
    g_autofree char *reference = recipe_image_reference(own, axes);
    json_t *image = json_object_get(settings, "image");
    if (reference)
        json_object_set_new(json_is_object(image) ? image : settings,
                            json_is_object(image) ? "from" : "image", encode_text(reference));
    return settings;
}

/* Cells that end up with the same settings. */
typedef struct {
    Recipe *own;
    char *packages; /* their specs on one line, or NULL */
    char *image;    /* its reference, or NULL */
    GPtrArray *cells;
} Group;

static void group_free(Group *group)
{
    recipe_free(group->own);
    g_free(group->packages);
    g_free(group->image);
    g_ptr_array_unref(group->cells);
    g_free(group);
}

/* Returns how many cells are in none of the groups, because there would be too many groups. */
static guint add_groups(const Recipe *recipe, const GPtrArray *cells, GPtrArray *groups)
{
    guint left = 0;
    EACH (Cell, cell, cells) {
        g_autoptr(Recipe) own = recipe_for_cell(recipe, cell->axes);
        g_autoptr(PackageSet) set = package_set_new(own, cell->axes);
        g_autofree char *packages = set ? g_strjoinv(" ", set->specs) : NULL;
        g_autofree char *image = recipe_image_reference(own, cell->axes);
        Group *found = NULL;
        EACH (Group, group, groups)
            if (group->own->without_cuda == own->without_cuda &&
                memcmp(&group->own->applied, &own->applied, sizeof own->applied) == 0 &&
                g_strcmp0(group->packages, packages) == 0 && g_strcmp0(group->image, image) == 0)
                found = group;
        if (!found && groups->len < MAX_GROUPS) {
            found = g_new(Group, 1);
            *found = (Group){g_steal_pointer(&own), g_steal_pointer(&packages), g_steal_pointer(&image),
                             g_ptr_array_new()};
            g_ptr_array_add(groups, found);
        }
        if (found)
            g_ptr_array_add(found->cells, cell);
        left += !found;
    }
    return left;
}

/* On one line, in YAML's flow style but with no quotes. A script's lines are joined by semicolons. */
static void append_value(GString *text, const json_t *value)
{
    if (json_is_string(value)) {
        g_autofree char *stripped = g_strstrip(g_strdup(json_string_value(value)));
        g_autoptr(GString) line = g_string_new(stripped);
        g_string_replace(line, "\n", "; ", 0);
        g_string_append(text, line->str);
    } else if (json_is_array(value)) {
        g_string_append_c(text, '[');
        for (size_t i = 0; i < json_array_size(value); i++)
            append_value(g_string_append(text, i ? ", " : ""), json_array_get(value, i));
        g_string_append_c(text, ']');
    } else if (json_is_object(value)) {
        const char *key, *separator = "";
        const json_t *member;
        g_string_append_c(text, '{');
        json_object_foreach ((json_t *)value, key, member) {
            g_string_append_printf(text, "%s%s: ", separator, key);
            append_value(text, member);
            separator = ", ";
        }
        g_string_append_c(text, '}');
    }
}

static void print_heading(const Group *group)
{
    g_autoptr(GPtrArray) applied = recipe_applied_overrides(group->own);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%u cell%s with ", group->cells->len, text_plural(group->cells->len));
    if (applied->len == 0)
        g_string_append(text, "no override");
    else
        g_string_append_printf(text, "the override%s at line%s", text_plural(applied->len),
                               text_plural(applied->len));
    EACH (const Override, override, applied)
        g_string_append_printf(text, "%s %d", override == applied->pdata[0] ? "" : ",", override->node->line);
    print_coloured(COLOUR_STRONG, "\n%s\n", text->str);
    for (guint i = 0; i < MIN(group->cells->len, MAX_CELLS_NAMED); i++) {
        g_autofree char *label = axes_label(((const Cell *)group->cells->pdata[i])->axes);
        print_coloured(COLOUR_FAINT, "  %s\n", label);
    }
    if (group->cells->len > MAX_CELLS_NAMED)
        print_coloured(COLOUR_FAINT, "  and %u more\n", group->cells->len - MAX_CELLS_NAMED);
}

static void print_group(const Group *group)
{
    print_heading(group);
    g_autoptr(json_t) settings = settings_to_json(group->own, ((const Cell *)group->cells->pdata[0])->axes);
    const char *key;
    const json_t *value;
    json_object_foreach (settings, key, value) {
        if (!recipe_key_is_overridable(key))
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        append_value(text, value);
        print_coloured(NULL, "    %s: %s\n", key, text->str);
    }
}

void print_settings(const Recipe *recipe, const GPtrArray *cells)
{
    if (recipe->overrides->len == 0 && !recipe_has_images(recipe))
        return;
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free);
    guint left = add_groups(recipe, cells, groups);
    EACH (const Group, group, groups)
        print_group(group);
    if (left)
        print_coloured(NULL, "\nThe settings of %u more cell%s are not shown; use --only, or --json.\n", left,
                       text_plural(left));
}
