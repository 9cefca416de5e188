#include "runners/toolchain/toolchains.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/toolchain/host_tools.h"
#include "runners/toolchain/image_resolution.h"
#include "runners/toolchain/inventory_pins.h"

static gboolean resolve_roots(Resolution *resolution, const char *lock, PinMode pins, GError **error)
{
    if (!resolution_begin(resolution, lock, error))
        return FALSE;
    if (!resolution->recipe || (!resolution->axes && !recipe_has_images(resolution->recipe)))
        return resolution_fill(resolution, pins, error);
    g_autoptr(GPtrArray) groups =
        image_groups_new(resolution->recipe, resolution->axes, resolution->inventory, error);
    if (!groups)
        return FALSE;
    EACH (ImageGroup, group, groups) {
        resolution->cells = group->cells;
        if (group->image ? !resolution_fill_image(resolution, group, pins, error)
                         : group->cells->len > 0 && !resolution_fill(resolution, pins, error))
            return FALSE;
    }
    return TRUE;
}

Inventory *toolchains_resolve(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                              const Axes *axes, GError **error)
{
    g_auto(Resolution) resolution = {.settings = settings, .recipe = recipe, .axes = axes};
    if (!resolve_roots(&resolution, lock, PINS_BIND, error))
        return NULL;
    Inventory *inventory = axes && resolution.inventory->in_images->len > 0
                               ? g_ptr_array_steal_index(resolution.inventory->in_images, 0)
                               : g_steal_pointer(&resolution.inventory);
    if (!inventory->image)
        inventory->host_tools = host_tools(settings->folder, &settings->sandbox);
    if (axes)
        inventory_use_only_packages(inventory);
    return inventory;
}

static gboolean uses_cuda(const Recipe *recipe)
{
    g_autoptr(GPtrArray) cells = recipe_cells(recipe);
    EACH (const Axes, axes, cells)
        if (axes_use_cuda(axes))
            return TRUE;
    return cells->len == 0;
}

static gboolean has_toolkit(const Inventory *inventory)
{
    EACH (const Inventory, in_image, inventory->in_images)
        if (in_image->toolkits->len > 0)
            return TRUE;
    return inventory->toolkits->len > 0;
}

/* Installs what the recipe's cells need, and fails with every problem among those. */
static gboolean provide(Resolution *resolution, const char *lock, PinMode pins, GError **error)
{
    g_autoptr(GString) problems = g_string_new(NULL);
    resolution->needed_only = TRUE;
    resolution->problems = problems;
    if (!resolve_roots(resolution, lock, pins, error))
        return FALSE;
    if (problems->len == 0 && !has_toolkit(resolution->inventory) && uses_cuda(resolution->recipe))
        g_string_append(problems,
                        "neither the recipe nor this machine has a CUDA toolkit; name one under matrix.cuda");
    return problems->len == 0 || heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", problems->str);
}

json_t *toolchains_provide(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                           GError **error)
{
    g_auto(Resolution) resolution = {.settings = settings, .recipe = recipe};
    return provide(&resolution, lock, PINS_BIND, error) ? inventory_pins(resolution.inventory) : NULL;
}

json_t *toolchains_pin(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                       GError **error)
{
    g_auto(Resolution) resolution = {.settings = settings, .recipe = recipe};
    return provide(&resolution, lock, PINS_ARE_PREFERRED, error) ? inventory_pins(resolution.inventory)
                                                                 : NULL;
}
