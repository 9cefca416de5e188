#include "matrix/plan/axis_defaults.h"

#include "matrix/model/each.h"
#include "matrix/plan/compat.h"

/* CUDA 10 to 13 all target it, and its PTX runs on every later card. */
#define PORTABLE_SM "75"
/* Every toolkit from 11.4 to 13 can use it. */
#define PORTABLE_GCC 11

static gboolean all_can_target(const GPtrArray *toolkits, const char *sm)
{
    EACH (const Toolkit, toolkit, toolkits)
        if (!compat_can_target(toolkit, sm))
            return FALSE;
    return TRUE;
}

const char *axis_defaults_architecture(const Recipe *recipe, const Inventory *inventory)
{
    if (inventory->default_sm)
        return inventory->default_sm;

    g_autoptr(Selector) values = recipe_values(recipe);
    if (!selector_find(recipe->matrix, AXIS_CUDA) && inventory->default_cuda)
        selector_add(values, AXIS_CUDA, inventory->default_cuda);
    const Axis *releases = selector_find(values, AXIS_CUDA);
    g_autoptr(GPtrArray) toolkits = g_ptr_array_new();
    EACH (Toolkit, toolkit, inventory->toolkits)
        if (releases &&
            g_ptr_array_find_with_equal_func(releases->values, toolkit->release, g_str_equal, NULL))
            g_ptr_array_add(toolkits, toolkit);

    if (all_can_target(toolkits, PORTABLE_SM))
        return PORTABLE_SM;
    for (char **sm = ((Toolkit *)toolkits->pdata[0])->archs; *sm; sm++)
        if (all_can_target(toolkits, *sm))
            return *sm;
    return PORTABLE_SM;
}

/* gcc is preferred to clang, and a newer version to an older one. */
static gboolean is_preferred(const Compiler *compiler, const Compiler *other)
{
    return compiler->family == other->family ? compiler->major > other->major
                                             : compiler->family == COMPILER_GCC;
}

char *axis_defaults_compiler(const Inventory *inventory, const Toolkit *toolkit, const char *cpu)
{
    const char *usual = inventory->default_compiler;
    gboolean usual_fits = usual && (!toolkit || compat_can_use(toolkit, usual));
    if (usual_fits && inventory_find_compiler(inventory, usual, cpu))
        return g_strdup(usual);

    const Compiler *best = NULL;
    EACH (const Compiler, compiler, inventory->compilers)
        if (g_str_equal(compiler->cpu, cpu) && (!toolkit || compat_can_use(toolkit, compiler->name)) &&
            (!best || is_preferred(compiler, best)))
            best = compiler;
    if (best || usual_fits)
        return g_strdup(best ? best->name : usual);
    return g_strdup_printf("gcc-%d", toolkit && toolkit->newest_gcc ? toolkit->newest_gcc : PORTABLE_GCC);
}

static const char *value_or(const Axes *axes, const char *name, const char *otherwise)
{
    const char *value = axes_get(axes, name);
    return value ? value : otherwise;
}

Axes *axis_defaults_complete(const Axes *given, const Inventory *inventory, const char *default_sm)
{
    const char *cuda =
        value_or(given, AXIS_CUDA, inventory->default_cuda ? inventory->default_cuda : CUDA_NONE);
    const char *cpu = value_or(given, AXIS_CPU, inventory->cpu);
    g_autofree char *compiler = g_strdup(axes_get(given, AXIS_COMPILER));
    if (!compiler)
        compiler = axis_defaults_compiler(inventory, inventory_find_toolkit(inventory, cuda), cpu);

    Axes *axes = axes_new();
    axes_set(axes, AXIS_CUDA, cuda);
    axes_set(axes, AXIS_COMPILER, compiler);
    axes_set(axes, AXIS_CPU, cpu);
    if (axes_use_cuda(given))
        axes_set(axes, AXIS_SM, default_sm);
    for (guint i = 0; i < given->names->len; i++)
        axes_set(axes, given->names->pdata[i], given->values->pdata[i]);
    return axes;
}

/* `given` with the toolkit and the compiler that the cell had when its image last worked. */
static Axes *add_last_axes(const Recipe *own, const Axes *given, const json_t *last_axes)
{
    g_autofree char *key = axes_key(given);
    const json_t *last = json_object_get(last_axes, key);
    Axes *axes = axes_copy(given);
    if (!axes_get(given, AXIS_CUDA) && peek_text(last, AXIS_CUDA) && !recipe_image_names_axis(own, AXIS_CUDA))
        axes_set(axes, AXIS_CUDA, peek_text(last, AXIS_CUDA));
    if (!axes_get(given, AXIS_COMPILER) && peek_text(last, AXIS_COMPILER))
        axes_set(axes, AXIS_COMPILER, peek_text(last, AXIS_COMPILER));
    return axes;
}

Axes *axis_defaults_complete_in_root(const Recipe *recipe, const Axes *given, const Inventory *inventory,
                                     const char *default_sm)
{
    g_autoptr(Axes) on_machine = axis_defaults_complete(given, inventory, default_sm);
    g_autoptr(Recipe) own = inventory->in_images->len ? recipe_for_cell(recipe, on_machine) : NULL;
    const Inventory *root = own ? inventory_of_root(inventory, own, on_machine) : NULL;
    if (!root || !root->image)
        return g_steal_pointer(&on_machine);
    gboolean works = !root->image->problem && !root->image->setup_failure;
    g_autoptr(Axes) known = works ? NULL : add_last_axes(own, given, inventory->last_axes);
    return axis_defaults_complete(known ? known : given, root, default_sm);
}

json_t *axis_defaults_of_images(const Recipe *recipe, const Inventory *inventory)
{
    json_t *by_cell = json_object();
    g_autoptr(GPtrArray) cells = recipe_cells(recipe);
    const char *default_sm = axis_defaults_architecture(recipe, inventory);
    EACH (const Axes, given, cells) {
        g_autofree char *key = axes_key(given);
        g_autoptr(Axes) axes = axis_defaults_complete_in_root(recipe, given, inventory, default_sm);
        const char *cuda = axes_get(axes, AXIS_CUDA);
        json_object_set_new(by_cell, key,
                            json_pack("{ss* ss}", AXIS_CUDA, g_str_equal(cuda, CUDA_NONE) ? NULL : cuda,
                                      AXIS_COMPILER, axes_get(axes, AXIS_COMPILER)));
    }
    return by_cell;
}
