#include "matrix/plan/image_groups.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/plan/axis_defaults.h"

static void group_free(ImageGroup *group)
{
    image_free(group->image);
    g_ptr_array_unref(group->cells);
    g_free(group);
}

static ImageGroup *add_group(GPtrArray *groups, Image *taken)
{
    ImageGroup *group = g_new(ImageGroup, 1);
    *group = (ImageGroup){.image = taken, .cells = g_ptr_array_new_with_free_func((GDestroyNotify)axes_free)};
    g_ptr_array_add(groups, group);
    return group;
}

static ImageGroup *find_or_add_group(GPtrArray *groups, Image *taken)
{
    g_autoptr(Image) image = taken;
    EACH (ImageGroup, group, groups)
        if (g_strcmp0(group->image ? group->image->key : NULL, image ? image->key : NULL) == 0)
            return group;
    return add_group(groups, g_steal_pointer(&image));
}

GPtrArray *image_groups_new(const Recipe *recipe, const Axes *axes, const Inventory *defaults, GError **error)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free);
    add_group(groups, NULL);
    g_autoptr(GPtrArray) cells = axes ? g_ptr_array_new() : recipe_cells(recipe);
    if (axes)
        g_ptr_array_add(cells, (gpointer)axes);
    const char *default_sm = axis_defaults_architecture(recipe, defaults);
    EACH (const Axes, given, cells) {
        g_autoptr(Axes) whole = axis_defaults_complete(given, defaults, default_sm);
        g_autoptr(Recipe) own = recipe_for_cell(recipe, whole);
        ImageGroup *group = find_or_add_group(groups, image_new(own, whole));
        g_ptr_array_add(group->cells, axes_copy(given));
        group->names_cuda |= recipe_image_names_axis(own, AXIS_CUDA);
        if (groups->len > IMAGES_MAX + 1) {
            heddle_fail(error, HEDDLE_ERROR_RECIPE,
                        "the recipe's cells ask for more than %d images, which is the limit; use fewer "
                        "variables in `image`",
                        IMAGES_MAX);
            return NULL;
        }
    }
    return g_steal_pointer(&groups);
}
