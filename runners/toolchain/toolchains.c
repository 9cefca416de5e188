#include "runners/toolchain/toolchains.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/plan/compat.h"
#include "matrix/plan/defaults.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/cross.h"
#include "runners/toolchain/host.h"
#include "runners/toolchain/lock.h"
#include "runners/toolchain/pairs.h"
#include "runners/toolchain/pick.h"

#include <string.h>

/* What to do with a lock's pins. */
typedef enum {
    PINS_BIND,
    PINS_ARE_PREFERRED,
} Pins;

/* One inventory in the making. */
typedef struct {
    const ToolchainSettings *settings;
    const Recipe *recipe;
    const Axes *axes;
    gboolean needed_only; /* leaves out what only excluded cells would use */
    json_t *lock;
    GPtrArray *catalog;
    GPtrArray *wishes;
    GArray *pairs; /* Pair: those that cells use */
    Inventory *inventory;
} Resolution;

static void resolution_clear(Resolution *resolution)
{
    json_decref(resolution->lock);
    g_clear_pointer(&resolution->catalog, g_ptr_array_unref);
    g_clear_pointer(&resolution->wishes, g_ptr_array_unref);
    g_clear_pointer(&resolution->pairs, g_array_unref);
    inventory_free(resolution->inventory);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Resolution, resolution_clear)

static gboolean is_included(const Recipe *recipe, const char *axis, const char *value)
{
    if (recipe)
        EACH (const Axes, cell, recipe->include)
            if (g_strcmp0(axes_get(cell, axis), value) == 0)
                return TRUE;
    return FALSE;
}

/* Under a lock, a missing axis takes the default of the machine that wrote it: the pinned value that no
 * include accounts for. Failing that, this machine's if it is pinned, else the newest. */
static char *default_value(const Resolution *resolution, const char *axis, const char *machine)
{
    ToolchainKind kind = g_str_equal(axis, AXIS_CUDA) ? KIND_TOOLKIT : KIND_COMPILER;
    g_autofree char *best = NULL;
    int best_rank = -1;
    const char *key;
    json_t *pin;
    json_object_foreach (lock_pins(resolution->lock), key, pin) {
        if (kind_of_key(key) != kind)
            continue;
        g_autofree char *value =
            kind == KIND_TOOLKIT ? g_strdup(key + strlen("cuda-")) : g_strndup(key, strcspn(key, "/"));
        int rank = 2 * !is_included(resolution->recipe, axis, value) + (g_strcmp0(value, machine) == 0);
        if (rank > best_rank || (rank == best_rank && axis_value_compare(value, best) > 0)) {
            g_free(best);
            best = g_steal_pointer(&value);
            best_rank = rank;
        }
    }
    return best ? g_steal_pointer(&best) : g_strdup(machine);
}

static GPtrArray *wishes_for_all(const GPtrArray *catalog)
{
    GPtrArray *wishes = g_ptr_array_new_with_free_func((GDestroyNotify)wish_free);
    EACH (const Toolchain, toolchain, catalog) {
        if (toolchain != catalog_find(catalog, toolchain->key))
            continue;
        g_auto(GStrv) words = g_strsplit(toolchain->key, "/", 2);
        const Platform *platform = words[1] ? platform_find(words[1]) : platform_native();
        Wish *wish = platform ? wish_new(words[0], platform, NULL, NULL) : NULL;
        if (wish) {
            wish->needed = FALSE;
            g_ptr_array_add(wishes, wish);
        }
    }
    return wishes;
}

static gboolean begin(Resolution *resolution, const char *lock, GError **error)
{
    if (lock && !(resolution->lock = lock_parse(lock, error)))
        return FALSE;
    const char *folder = resolution->settings->folder;
    resolution->catalog = catalog_load(folder);
    resolution->pairs = pairs_new();

    g_autofree char *cc = compiler_default_name(folder);
    Inventory *inventory = resolution->inventory = inventory_new(platform_native()->cpu);
    inventory->default_cuda = default_value(resolution, AXIS_CUDA, catalog_default_cuda(resolution->catalog));
    inventory->default_compiler = default_value(resolution, AXIS_COMPILER, cc);
    return TRUE;
}

static Toolchain *pick(const Resolution *resolution, const Wish *wish, Pins pins, GError **error)
{
    Toolchain *locked = resolution->lock ? pick_by_lock(resolution->settings, resolution->catalog, wish,
                                                        resolution->lock, pins == PINS_BIND ? error : NULL)
                                         : NULL;
    if (locked || (resolution->lock && pins == PINS_BIND))
        return locked;
    return pick_by_name(resolution->settings, resolution->catalog, wish, error);
}

/* Moves the toolchain into the inventory. No key is wished twice. */
static void take(Inventory *inventory, Toolchain *toolchain)
{
    json_t *pin = json_incref(toolchain->pin);
    if (toolchain->toolkit) {
        toolchain->toolkit->pin = pin;
        g_ptr_array_add(inventory->toolkits, g_steal_pointer(&toolchain->toolkit));
    } else if (toolchain->compiler) {
        toolchain->compiler->pin = pin;
        g_ptr_array_add(inventory->compilers, g_steal_pointer(&toolchain->compiler));
    } else {
        inventory->packages_root = g_strdup(toolchain->root);
        inventory->packages_pin = pin;
    }
}

static int compare_toolkits(gconstpointer a, gconstpointer b)
{
    return axis_value_compare((*(Toolkit *const *)a)->release, (*(Toolkit *const *)b)->release);
}

static void add_candidate(GPtrArray *compilers, const char *key)
{
    const char *slash = strchr(key, '/');
    if (kind_of_key(key) != KIND_COMPILER || !slash)
        return;
    Compiler *compiler = g_new(Compiler, 1);
    *compiler = (Compiler){.name = g_strndup(key, slash - key),
                           .cpu = g_strdup(slash + 1),
                           .family = g_str_has_prefix(key, "clang") ? COMPILER_CLANG : COMPILER_GCC,
                           .major = (int)g_ascii_strtoll(key + strcspn(key, "123456789"), NULL, 10)};
    g_ptr_array_add(compilers, compiler);
}

/* The Compilers that may stand in for the default one, with no more than their keys say. */
static GPtrArray *find_candidates(const Resolution *resolution, Pins pins)
{
    GPtrArray *compilers = g_ptr_array_new_with_free_func((GDestroyNotify)compiler_free);
    if (resolution->lock && pins == PINS_BIND) {
        const char *key;
        json_t *pin;
        json_object_foreach (lock_pins(resolution->lock), key, pin)
            add_candidate(compilers, key);
        return compilers;
    }
    EACH (const Toolchain, toolchain, resolution->catalog)
        if (toolchain->compiler && toolchain == catalog_find(resolution->catalog, toolchain->key))
            add_candidate(compilers, toolchain->key);
    return compilers;
}

static gboolean gather_wishes(Resolution *resolution, Pins pins, GError **error)
{
    g_autoptr(GPtrArray) candidates = find_candidates(resolution, pins);
    Inventory defaults = *resolution->inventory;
    defaults.compilers = candidates;
    g_clear_pointer(&resolution->wishes, g_ptr_array_unref);
    GPtrArray *wishes = resolution->wishes =
        resolution->recipe || resolution->axes
            ? wishes_of(resolution->recipe, resolution->axes, &defaults, error)
            : wishes_for_all(resolution->catalog);
    for (guint i = wishes && resolution->needed_only ? wishes->len : 0; i-- > 0;)
        if (!((const Wish *)wishes->pdata[i])->needed)
            g_ptr_array_remove_index(wishes, i);
    return wishes != NULL;
}

static void add_pairs(const Resolution *resolution, const Wish *wish, const Toolchain *compiler, Pins pins)
{
    EACH (const char, release, wish->releases) {
        Pair pair = {.toolkit = inventory_find_toolkit(resolution->inventory, release),
                     .compiler = compiler->compiler,
                     .origin = compiler->origin,
                     .locked = resolution->lock && pins == PINS_BIND};
        if (pair.toolkit && compat_can_use(pair.toolkit, wish->name))
            g_array_append_val(resolution->pairs, pair);
    }
}

static char *explain_pair(const Pair *pair)
{
    g_autofree char *advice = pair_advice(pair);
    return g_strconcat(pair->problem, "; ", advice, NULL);
}

static void check_pairs(const Resolution *resolution)
{
    pairs_check(resolution->settings, resolution->pairs);
    for (guint i = 0; i < resolution->pairs->len; i++) {
        Pair *pair = &g_array_index(resolution->pairs, Pair, i);
        if (pair->fallback)
            g_ptr_array_add(resolution->inventory->fallbacks, g_steal_pointer(&pair->fallback));
        if (pair->problem)
            g_hash_table_insert(
                resolution->inventory->problems,
                inventory_pair_key(pair->toolkit->release, pair->compiler->name, pair->compiler->cpu),
                explain_pair(pair));
    }
}

static void grant(const Resolution *resolution, const Wish *wish, Pins pins)
{
    g_autoptr(GError) problem = NULL;
    Toolchain *toolchain = pick(resolution, wish, pins, &problem);
    if (!toolchain) {
        g_hash_table_insert(resolution->inventory->problems, g_strdup(wish->key), g_strdup(problem->message));
        return;
    }
    add_pairs(resolution, wish, toolchain, pins);
    take(resolution->inventory, toolchain);
}

/* The toolkits come first, since they decide which compiler a cell that names none is to get. */
static gboolean grant_wishes(Resolution *resolution, Pins pins, GError **error)
{
    if (!gather_wishes(resolution, pins, error))
        return FALSE;
    EACH (const Wish, wish, resolution->wishes)
        if (wish->kind == KIND_TOOLKIT)
            grant(resolution, wish, pins);
    g_ptr_array_sort(resolution->inventory->toolkits, compare_toolkits);

    if ((resolution->recipe || resolution->axes) && !gather_wishes(resolution, pins, error))
        return FALSE;
    EACH (const Wish, wish, resolution->wishes)
        if (wish->kind != KIND_TOOLKIT)
            grant(resolution, wish, pins);
    check_pairs(resolution);
    return TRUE;
}

static gboolean prepare_with(const Resolution *resolution, const Compiler *compiler, GError **error)
{
    char **needs = resolution->recipe ? resolution->recipe->needs : NULL;
    EACH (Toolkit, toolkit, resolution->inventory->toolkits) {
        if (!toolkit->cross_dir &&
            !cross_prepare(resolution->settings->folder, toolkit, needs, compiler, error)) {
            g_prefix_error(error, "cannot make import libraries of %s for %s: ", toolkit->name,
                           platform_other()->cpu);
            return FALSE;
        }
    }
    return TRUE;
}

/* A failure is charged to the cross compiler whose binutils were used, so that native cells still build. */
static void prepare_cross_builds(const Resolution *resolution)
{
    Inventory *inventory = resolution->inventory;
    for (guint i = 0; i < inventory->compilers->len;) {
        const Compiler *compiler = inventory->compilers->pdata[i];
        g_autoptr(GError) problem = NULL;
        if (g_str_equal(compiler->cpu, inventory->cpu) || prepare_with(resolution, compiler, &problem)) {
            i++;
            continue;
        }
        g_hash_table_insert(inventory->problems, compiler_key(compiler), g_strdup(problem->message));
        g_ptr_array_remove_index(inventory->compilers, i);
    }
    /* Where no cross compiler is left, the cells must lack only that. */
    EACH (const Wish, wish, resolution->wishes)
        if (wish->platform != platform_native())
            prepare_with(resolution, NULL, NULL);
}

Inventory *toolchains_resolve(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                              const Axes *axes, GError **error)
{
    g_auto(Resolution) resolution = {.settings = settings, .recipe = recipe, .axes = axes};
    if (!begin(&resolution, lock, error) || !grant_wishes(&resolution, PINS_BIND, error))
        return NULL;
    if (recipe || axes)
        prepare_cross_builds(&resolution);

    Inventory *inventory = g_steal_pointer(&resolution.inventory);
    inventory->host_tools = host_tools(settings->folder, &settings->sandbox, inventory->packages_root);
    return inventory;
}

/* A lock has one pin for each name, so a fallback that serves any cell is pinned for all. */
static json_t *pins_of(const Inventory *inventory)
{
    json_t *pins = json_object();
    EACH (const Toolkit, toolkit, inventory->toolkits)
        json_object_set(pins, toolkit->name, toolkit->pin);
    const GPtrArray *lists[] = {inventory->compilers, inventory->fallbacks};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        EACH (const Compiler, compiler, lists[i]) {
            g_autofree char *key = compiler_key(compiler);
            json_object_set(pins, key, compiler->pin);
        }
    if (inventory->packages_pin)
        json_object_set(pins, PACKAGES_KEY, inventory->packages_pin);
    return pins;
}

json_t *toolchains_lock_cell(const Inventory *inventory, const Axes *axes)
{
    g_autofree char *toolkit = g_strconcat("cuda-", axes_get(axes, AXIS_CUDA), NULL);
    g_autofree char *compiler = g_strjoin("/", axes_get(axes, AXIS_COMPILER), axes_get(axes, AXIS_CPU), NULL);
    json_t *pins = pins_of(inventory);
    const char *key;
    json_t *pin;
    void *next;
    json_object_foreach_safe(pins, next, key, pin)
    {
        if (!g_strv_contains((const char *[]){toolkit, compiler, PACKAGES_KEY, NULL}, key))
            json_object_del(pins, key);
    }
    const Compiler *used = inventory_cell_compiler(inventory, axes);
    if (used)
        json_object_set(pins, compiler, used->pin);
    json_t *lock = lock_new();
    lock_set_pins(lock, pins);
    return lock;
}

/* Installs what the recipe's cells need, and fails with every problem among those. */
static gboolean provide(Resolution *resolution, const char *lock, Pins pins, GError **error)
{
    resolution->needed_only = TRUE;
    if (!begin(resolution, lock, error) || !grant_wishes(resolution, pins, error))
        return FALSE;

    g_autoptr(GString) problems = g_string_new(NULL);
    EACH (const Wish, wish, resolution->wishes) {
        const char *problem = g_hash_table_lookup(resolution->inventory->problems, wish->key);
        if (problem)
            g_string_append_printf(problems, "%s%s", problems->len ? "\n" : "", problem);
    }
    for (guint i = 0; i < resolution->pairs->len; i++) {
        const Pair *pair = &g_array_index(resolution->pairs, Pair, i);
        g_autofree char *problem = pair->problem ? explain_pair(pair) : NULL;
        /* What no install mends must not keep the other cells from their toolchains or their lock. */
        if (pair->command)
            g_string_append_printf(problems, "%s%s", problems->len ? "\n" : "", problem);
        else if (problem)
            g_printerr("%s\n", problem);
    }
    if (problems->len == 0 && resolution->inventory->toolkits->len == 0)
        g_string_append(problems,
                        "neither the recipe nor this machine has a CUDA toolkit; name one under matrix.cuda");
    return problems->len == 0 || heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s", problems->str);
}

json_t *toolchains_provide(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                           GError **error)
{
    g_auto(Resolution) resolution = {.settings = settings, .recipe = recipe};
    return provide(&resolution, lock, PINS_BIND, error) ? pins_of(resolution.inventory) : NULL;
}

json_t *toolchains_pin(const ToolchainSettings *settings, const Recipe *recipe, const char *lock,
                       GError **error)
{
    g_auto(Resolution) resolution = {.settings = settings, .recipe = recipe};
    return provide(&resolution, lock, PINS_ARE_PREFERRED, error) ? pins_of(resolution.inventory) : NULL;
}

void toolchains_mend_default_compiler(const ToolchainSettings *settings, const Toolkit *toolkit)
{
    g_auto(Resolution) resolution = {.settings = settings};
    begin(&resolution, NULL, NULL);
    g_autoptr(GPtrArray) candidates = find_candidates(&resolution, PINS_BIND);
    Inventory machine = *resolution.inventory;
    machine.compilers = candidates;
    g_autofree char *name = defaults_compiler(&machine, toolkit, machine.cpu);
    g_autofree char *key = g_strconcat(name, "/", machine.cpu, NULL);
    const Toolchain *compiler = catalog_find(resolution.catalog, key);
    if (!compiler || !compiler->compiler)
        return;
    g_array_append_vals(
        resolution.pairs,
        &(Pair){.toolkit = toolkit, .compiler = compiler->compiler, .origin = compiler->origin}, 1);
    pairs_check(settings, resolution.pairs);
    const Pair *pair = &g_array_index(resolution.pairs, Pair, 0);
    g_autofree char *problem = pair->problem ? explain_pair(pair) : NULL;
    if (problem)
        g_printerr("%s\n", problem);
}
