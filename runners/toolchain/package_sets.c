#include "runners/toolchain/package_sets.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/plan/axis_defaults.h"
#include "runners/toolchain/host_tools.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/package_store.h"

/* The channel gains builds, so a build that may install asks again about an unsupported set after a day. */
#define UNSUPPORTED_SECONDS (24L * 60 * 60)

/* "the set of packages [nccl] for CUDA 12.9" */
static char *title_of(const PackageSet *set)
{
    g_autofree char *specs = g_strjoinv(", ", set->specs);
    return g_str_equal(set->cuda, CUDA_NONE)
               ? g_strdup_printf("the set of packages [%s] without CUDA", specs)
               : g_strdup_printf("the set of packages [%s] for CUDA %s", specs, set->cuda);
}

static void accept_pin(PackageSet *set, json_t *pin, const char *root)
{
    set->pin = json_incref(pin);
    set->unsupported = pin_unsupported(pin) != NULL;
    if (set->unsupported) {
        g_autofree char *title = title_of(set);
        set->problem = g_strdup_printf("There is no build of %s. %s", title, pin_unsupported(pin));
        return;
    }
    set->root = g_strdup(root);
    set->tools = host_tools_in_prefix(root);
}

/* A lock of format 1 has one pin for all toolkits. Where the lock binds, that pin serves even a toolkit that
 * it was not built for, so that the lock builds what it always built. The cell then says so. */
static json_t *find_pin(const PackageQuery *query, const PackageSet *set)
{
    g_autoptr(json_t) specs = encode_strv(set->specs);
    json_t *pin, *shared = NULL;
    const char *key;
    json_object_foreach (lock_file_pins(query->lock), key, pin) {
        if (toolchain_kind_of_key(key) != TOOLCHAIN_PACKAGES ||
            !json_equal(specs, json_object_get(pin, "specs")))
            continue;
        const char *cuda = peek_text(pin, "cuda");
        if (g_strcmp0(cuda, set->cuda) == 0)
            return pin;
        if (!cuda && ((query->lock_binds && g_str_equal(key, PACKAGES_KEY)) ||
                      package_files_suit(json_object_get(pin, "files"), set->specs, set->cuda)))
            shared = pin;
    }
    return shared;
}

static gboolean resolve_by_lock(const PackageQuery *query, PackageSet *set, gboolean install, GError **error)
{
    g_autofree char *title = title_of(set);
    const char *lock = recipe_file_lock(query->settings->recipe_file),
               *option = recipe_file_option(query->settings->recipe_file);
    json_t *pin = find_pin(query, set);
    if (!pin)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "%s does not pin %s on %s machines; run `heddle toolchain lock%s`", lock, title,
                           platform_native()->cpu, option);
    if (pin_unsupported(pin)) {
        accept_pin(set, pin, NULL);
        return TRUE;
    }
    g_autoptr(Toolchain) stored = package_store_find_pin(query->settings->folder, set, pin);
    if (!stored && !install)
        return heddle_fail(
            error, HEDDLE_ERROR_NOT_FOUND,
            "%s as %s pins it is not installed; run `heddle toolchain install%s` in the project's folder",
            title, lock, option);
    if (!stored && !(stored = package_store_install_pin(query->settings, set, pin, error))) {
        g_prefix_error(error, "cannot install %s from %s: ", title, lock);
        return FALSE;
    }
    accept_pin(set, pin, stored->root);
    return TRUE;
}

static gboolean resolve_by_name(const PackageQuery *query, PackageSet *set, gboolean install, GError **error)
{
    g_autofree char *title = title_of(set);
    gint64 max_age = !install ? G_MAXINT64 : query->for_command ? 0 : UNSUPPORTED_SECONDS;
    g_autoptr(Toolchain) stored = package_store_find(query->settings->folder, set, max_age);
    if (!stored && !install)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "%s is not installed; run `heddle toolchain install%s` in the project's folder",
                           title, recipe_file_option(query->settings->recipe_file));
    if (!stored && !(stored = package_store_install(query->settings, set, max_age, error))) {
        g_prefix_error(error, "cannot install %s: ", title);
        return FALSE;
    }
    accept_pin(set, stored->pin, stored->root);
    return TRUE;
}

static void resolve(const PackageQuery *query, PackageSet *set, gboolean install)
{
    g_autoptr(GError) problem = NULL;
    for (GStrv spec = set->specs; *spec && !problem; spec++)
        recipe_check_package(*spec, &problem);
    if (!problem && query->lock && resolve_by_lock(query, set, install, query->lock_binds ? &problem : NULL))
        return;
    if (problem || !resolve_by_name(query, set, install, &problem))
        set->problem = g_strdup(problem->message);
}

/* Returns FALSE if the cell has one set more than the limit allows. */
static gboolean add_set_of(const PackageQuery *query, const Inventory *inventory, const char *default_sm,
                           const Axes *given)
{
    g_autoptr(Axes) axes = axis_defaults_complete(given, inventory, default_sm);
    g_autoptr(Recipe) own = recipe_for_cell(query->recipe, axes);
    if (axes_use_cuda(axes) && !inventory_find_toolkit(inventory, axes_get(axes, AXIS_CUDA)))
        return TRUE;
    g_autoptr(PackageSet) set = package_set_new(own, axes);
    if (!set || package_sets_find(inventory->package_sets, set->key))
        return TRUE;
    if (inventory->package_sets->len == PACKAGE_SETS_MAX)
        return FALSE;
    g_ptr_array_add(inventory->package_sets, g_steal_pointer(&set));
    return TRUE;
}

static gboolean has_packages(const Recipe *recipe)
{
    EACH (const Override, override, recipe->overrides)
        if (override->values->packages[0])
            return TRUE;
    return recipe->packages[0] != NULL;
}

/* A plan shows the state that an excluded cell would have had. */
static void add_sets_of_excluded_cells(const PackageQuery *query, const Inventory *inventory,
                                       const char *default_sm)
{
    guint count = query->recipe->exclude->len ? recipe_count_combinations(query->recipe) : 0;
    for (guint number = 0; number < count; number++) {
        g_autoptr(Axes) axes = recipe_combination(query->recipe, number);
        if (axes && !add_set_of(query, inventory, default_sm, axes))
            return;
    }
}

gboolean package_sets_resolve(const PackageQuery *query, Inventory *inventory, GError **error)
{
    if (!query->recipe || !has_packages(query->recipe))
        return TRUE;
    const char *default_sm = axis_defaults_architecture(query->recipe, inventory);
    g_autoptr(GPtrArray) cells =
        query->cells ? g_ptr_array_ref((GPtrArray *)query->cells) : recipe_cells(query->recipe);
    EACH (const Axes, axes, cells)
        if (!add_set_of(query, inventory, default_sm, axes))
            return heddle_fail(
                error, HEDDLE_ERROR_RECIPE,
                "the recipe's cells ask for more than %d sets of packages, which is the limit; "
                "use fewer toolkits, or fewer vars in `packages`",
                PACKAGE_SETS_MAX);
    guint needed = inventory->package_sets->len;
    if (!query->cells && !query->for_command)
        add_sets_of_excluded_cells(query, inventory, default_sm);
    for (guint i = 0; i < inventory->package_sets->len; i++)
        resolve(query, inventory->package_sets->pdata[i], query->settings->install && i < needed);
    return TRUE;
}
