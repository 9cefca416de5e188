#include "runners/toolchain/image_resolution.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/toolchain/catalog.h"
#include "runners/toolchain/compiler_pairs.h"
#include "runners/toolchain/image_probe.h"
#include "runners/toolchain/image_resolve.h"
#include "runners/toolchain/platform.h"

/* What the image has, or NULL once it has a problem. */
static Inventory *open_image(const Resolution *machine, Image *image, PinMode pins)
{
    g_autoptr(GError) problem = NULL;
    if (!machine->settings->sandbox.enabled && !machine->problems)
        heddle_fail(&problem, HEDDLE_ERROR_UNAVAILABLE,
                    "A cell in the image %s needs the sandbox; turn that on", image->reference);
    else if (recipe_check_image(image->reference, &problem))
        image_resolve(
            &(ImageQuery){machine->settings, machine->lock, pins == PINS_BIND, machine->needed_only}, image);
    Inventory *found = problem || image->problem ? NULL : image_probe(machine->settings, image, &problem);
    if (problem)
        image->problem = g_strdup(problem->message);
    return found;
}

static GPtrArray *list_native_cells(const GPtrArray *cells)
{
    GPtrArray *native = g_ptr_array_new();
    EACH (Axes, cell, cells)
        if (!axes_get(cell, AXIS_CPU) || g_str_equal(axes_get(cell, AXIS_CPU), platform_native()->cpu))
            g_ptr_array_add(native, cell);
    return native;
}

gboolean resolution_fill_image(const Resolution *machine, ImageGroup *group, PinMode pins, GError **error)
{
    ToolchainSettings settings = *machine->settings;
    g_autoptr(GPtrArray) cells = list_native_cells(group->cells);
    Inventory *inventory = inventory_new(machine->inventory->cpu);
    g_ptr_array_add(machine->inventory->in_images, inventory);
    settings.image = inventory->image = g_steal_pointer(&group->image);
    settings.sandbox.enabled = TRUE;
    g_autoptr(Inventory) found = cells->len ? open_image(machine, inventory->image, pins) : NULL;
    resolution_add_problem(machine, inventory->image->problem);
    /* No cell will use what could be installed. */
    settings.install &= !inventory->image->setup_failure;
    inventory->default_cuda =
        g_strdup(found && found->default_cuda && !group->names_cuda ? found->default_cuda
                                                                    : machine->inventory->default_cuda);
    inventory->default_compiler = g_strdup(
        found && found->default_compiler ? found->default_compiler : machine->inventory->default_compiler);
    if (!found)
        return TRUE;
    inventory->image_cuda = g_steal_pointer(&found->image_cuda);
    inventory->host_tools = g_steal_pointer(&found->host_tools);
    g_auto(Resolution) resolution = {
        .settings = &settings,
        .recipe = machine->recipe,
        .cells = cells,
        .needed_only = machine->needed_only,
        .lock = json_incref(machine->lock),
        .catalog = catalog_load_for_image(settings.folder, found),
        .pairs = compiler_pairs_new(),
        .inventory = inventory,
        .problems = machine->problems,
    };
    gboolean resolved = resolution_fill(&resolution, pins, error);
    resolution.inventory = NULL;
    return resolved;
}
