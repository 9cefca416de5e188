#include "matrix/plan/feasibility.h"

#include "matrix/plan/axis_defaults.h"
#include "matrix/plan/compat.h"
#include "matrix/recipe/device.h"

/* The explain_ functions return NULL if nothing is wrong, else a sentence that the caller frees. */

static const ClangSupport *find_clang_support(const Inventory *inventory, const Axes *axes)
{
    g_autofree char *pair = inventory_pair_key(axes_get(axes, AXIS_CUDA), axes_get(axes, AXIS_COMPILER),
                                               axes_get(axes, AXIS_CPU));
    return clang_support_find(inventory->clang_support, pair);
}

/* nvcc's bounds on its host compilers do not apply here. */
static char *explain_unsupported_by_clang(const Inventory *inventory, const Axes *axes)
{
    const char *compiler = axes_get(axes, AXIS_COMPILER);
    if (!g_str_has_prefix(compiler, "clang"))
        return g_strdup_printf("`device: clang` needs a clang as the cell's compiler, not %s", compiler);
    const ClangSupport *support = find_clang_support(inventory, axes);
    if (!support || support->problem)
        return support && support->unsupported ? g_strdup(support->problem) : NULL;
    g_auto(GStrv) architectures = axes_architectures(axes);
    for (char **sm = architectures; *sm; sm++) {
        if (g_strv_contains((const char *const *)support->archs, *sm))
            continue;
        g_autofree char *offered = g_strjoinv(", ", support->archs);
        return g_strdup_printf("%s cannot target sm_%s with CUDA %s; it offers %s", compiler, *sm,
                               axes_get(axes, AXIS_CUDA), offered);
    }
    return NULL;
}

static char *explain_unsupported(const Recipe *recipe, const Inventory *inventory, const Toolkit *toolkit,
                                 const Axes *axes)
{
    g_auto(GStrv) architectures = axes_architectures(axes);
    for (char **sm = architectures; *sm; sm++) {
        char *reason = compat_explain_architecture(toolkit, *sm);
        if (reason)
            return reason;
    }
    return recipe_device_compiler(recipe, axes) == DEVICE_COMPILER_CLANG
               ? explain_unsupported_by_clang(inventory, axes)
               : compat_explain_compiler(toolkit, axes_get(axes, AXIS_COMPILER));
}

static char *explain_toolkit(const Recipe *recipe, const Inventory *inventory, const Axes *axes)
{
    const char *release = axes_get(axes, AXIS_CUDA), *cpu = axes_get(axes, AXIS_CPU);
    if (g_str_equal(release, CUDA_NONE))
        return g_strdup("This machine has no CUDA toolkit; run `heddle toolchain install cuda-" SUGGESTED_CUDA
                        "`");
    g_autofree char *name = g_strconcat("cuda-", release, NULL);
    const char *problem = g_hash_table_lookup(inventory->problems, name);
    if (problem)
        return g_strdup(problem);

    const Toolkit *toolkit = inventory_find_toolkit(inventory, release);
    if (!toolkit)
        return g_strdup_printf("CUDA %s is not installed; run `heddle toolchain install %s`", release, name);
    for (char **need = recipe->needs; *need; need++)
        if (!g_strv_contains((const char *const *)toolkit->components, *need))
            return toolkit->of_image
                       ? g_strdup_printf("CUDA %s of the image %s lacks %s; install it in `image.setup`, or "
                                         "use another image",
                                         release, inventory->image->reference, *need)
                       : g_strdup_printf("CUDA %s lacks %s; run `heddle toolchain install %s --with %s`",
                                         release, *need, name, *need);
    if (!g_str_equal(cpu, inventory->cpu) && !toolkit->cross_dir)
        return g_strdup_printf("CUDA %s has no libraries for %s; run `heddle toolchain install %s --cpu %s`",
                               release, cpu, name, cpu);
    return NULL;
}

static char *explain_compiler(const Recipe *recipe, const Inventory *inventory, const Axes *axes)
{
    const char *name = axes_get(axes, AXIS_COMPILER), *cpu = axes_get(axes, AXIS_CPU);
    g_autofree char *key = g_strconcat(name, "/", cpu, NULL);
    const char *problem = g_hash_table_lookup(inventory->problems, key);
    if (problem)
        return g_strdup(problem);
    const ClangSupport *support = recipe_device_compiler(recipe, axes) == DEVICE_COMPILER_CLANG
                                      ? find_clang_support(inventory, axes)
                                      : NULL;
    if (support)
        return g_strdup(support->problem);
    g_autofree char *pair = inventory_pair_key(axes_get(axes, AXIS_CUDA), name, cpu);
    if (inventory_find_compiler(inventory, name, cpu))
        return g_strdup(g_hash_table_lookup(inventory->problems, pair));
    if (g_str_equal(cpu, inventory->cpu))
        return g_strdup_printf("%s is not installed; run `heddle toolchain install %s`", name, name);
    return g_strdup_printf("%s for %s is not installed; run `heddle toolchain install %s --cpu %s`", name,
                           cpu, name, cpu);
}

static char *explain_missing(const Recipe *own, const Inventory *inventory, const Axes *axes)
{
    if (!own->build && !own->test.run && !own->gpu_test.run && !own->benchmark.step.run)
        return g_strdup("The overrides leave this cell no step to run; give it one, or exclude it");
    char *reason = axes_use_cuda(axes) ? explain_toolkit(own, inventory, axes) : NULL;
    return reason ? reason : explain_compiler(own, inventory, axes);
}

/* `root` is the inventory of the cell's root file system, or NULL if there is none. */
static char *explain_image(const Inventory *root, const Axes *axes)
{
    if (!root)
        return g_strdup("No cell of the recipe has this cell's image");
    if (root->image && !g_str_equal(axes_get(axes, AXIS_CPU), root->cpu))
        return g_strdup_printf("A cell in an image is not cross-compiled; build it in a pool of %s nodes, or "
                               "give it `image: false` in an override",
                               axes_get(axes, AXIS_CPU));
    return root->image && !root->image->setup_failure ? g_strdup(root->image->problem) : NULL;
}

Cell *feasibility_make_cell(const Recipe *recipe, const Inventory *machine, Axes *axes)
{
    Cell *cell = cell_new(axes);
    cell->allow_failure = selectors_match(recipe->allow_failure, axes);

    g_autoptr(Recipe) own = recipe_for_cell(recipe, axes);
    const Inventory *inventory = inventory_of_root(machine, own, axes);
    g_autofree char *no_image = explain_image(inventory, axes);
    if (no_image) {
        outcome_set_state(&cell->outcome, CELL_ERROR, "%s", no_image);
        return cell;
    }
    /* What else the cell needs might have come with the setup. Its job reports the failure. */
    if (inventory->image && inventory->image->setup_failure)
        return cell;

    /* Check for `unsupported` first, so that nobody installs a compiler only to learn that the toolkit
     * cannot use it. */
    const Toolkit *toolkit = inventory_find_toolkit(inventory, axes_get(axes, AXIS_CUDA));
    g_autofree char *unsupported = toolkit ? explain_unsupported(recipe, inventory, toolkit, axes) : NULL;
    g_autoptr(PackageSet) wanted = own->packages[0] ? package_set_new(own, axes) : NULL;
    const PackageSet *packages = wanted ? package_sets_find(inventory->package_sets, wanted->key) : NULL;
    g_autofree char *missing = unsupported ? NULL : explain_missing(own, inventory, axes);
    if (unsupported || (packages && packages->unsupported))
        outcome_set_state(&cell->outcome, CELL_UNSUPPORTED, "%s",
                          unsupported ? unsupported : packages->problem);
    else if (missing || (packages && packages->problem))
        outcome_set_state(&cell->outcome, CELL_ERROR, "%s", missing ? missing : packages->problem);
    else if (wanted && !packages)
        outcome_set_state(&cell->outcome, CELL_ERROR, "No cell of the recipe has this cell's packages");
    return cell;
}
