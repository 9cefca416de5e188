#include "runners/toolchain/resolution.h"

#include "matrix/model/each.h"
#include "matrix/plan/axis_defaults.h"
#include "matrix/plan/compat.h"
#include "runners/toolchain/clang_probe.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/compiler_pairs.h"
#include "runners/toolchain/cross_libraries.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/package_sets.h"
#include "runners/toolchain/select.h"

#include <string.h>

void resolution_clear(Resolution *resolution)
{
    json_decref(resolution->lock);
    g_clear_pointer(&resolution->catalog, g_ptr_array_unref);
    g_clear_pointer(&resolution->requests, g_ptr_array_unref);
    g_clear_pointer(&resolution->pairs, g_array_unref);
    inventory_free(resolution->inventory);
}

static gboolean is_included(const Recipe *recipe, const char *axis, const char *value)
{
    if (recipe)
        EACH (const Axes, cell, recipe->include)
            if (g_strcmp0(axes_get(cell, axis), value) == 0)
                return TRUE;
    return FALSE;
}

/* The default for an axis that the recipe leaves out. Under a lock, it is the default of the machine that
 * wrote the lock: the pinned value that no `include` row accounts for. Failing that, it is this machine's
 * default if that is pinned, else the newest pinned value. */
static char *default_value(const Resolution *resolution, const char *axis, const char *machine)
{
    ToolchainKind kind = g_str_equal(axis, AXIS_CUDA) ? TOOLCHAIN_TOOLKIT : TOOLCHAIN_COMPILER;
    g_autofree char *best = NULL;
    int best_rank = -1;
    const char *key;
    json_t *pin;
    json_object_foreach (lock_file_pins(resolution->lock), key, pin) {
        if (toolchain_kind_of_key(key) != kind)
            continue;
        g_autofree char *value =
            kind == TOOLCHAIN_TOOLKIT ? g_strdup(key + strlen("cuda-")) : g_strndup(key, strcspn(key, "/"));
        int rank = 2 * !is_included(resolution->recipe, axis, value) + (g_strcmp0(value, machine) == 0);
        if (rank > best_rank || (rank == best_rank && axis_value_compare(value, best) > 0)) {
            g_free(best);
            best = g_steal_pointer(&value);
            best_rank = rank;
        }
    }
    return best ? g_steal_pointer(&best) : g_strdup(machine);
}

static GPtrArray *requests_for_all(const GPtrArray *catalog)
{
    GPtrArray *requests = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_request_free);
    EACH (const Toolchain, toolchain, catalog) {
        if (toolchain != catalog_find(catalog, toolchain->key))
            continue;
        g_auto(GStrv) words = g_strsplit(toolchain->key, "/", 2);
        const Platform *platform = words[1] ? platform_find(words[1]) : platform_native();
        ToolchainRequest *request = platform ? toolchain_request_new(words[0], platform, NULL, NULL) : NULL;
        if (request) {
            request->needed = FALSE;
            g_ptr_array_add(requests, request);
        }
    }
    return requests;
}

gboolean resolution_begin(Resolution *resolution, const char *lock, GError **error)
{
    if (lock && !(resolution->lock = lock_file_parse(lock, resolution->settings->recipe_file, error)))
        return FALSE;
    const char *folder = resolution->settings->folder;
    resolution->catalog = catalog_load(folder);
    resolution->pairs = compiler_pairs_new();

    g_autofree char *cc = compiler_name_of(folder, "/usr/bin/cc");
    Inventory *inventory = resolution->inventory = inventory_new(platform_native()->cpu);
    inventory->default_cuda = default_value(resolution, AXIS_CUDA, catalog_default_cuda(resolution->catalog));
    inventory->default_compiler = default_value(resolution, AXIS_COMPILER, cc);
    return TRUE;
}

static Toolchain *select_toolchain(const Resolution *resolution, const ToolchainRequest *request,
                                   PinMode pins, GError **error)
{
    Toolchain *named = resolution->settings->image ? catalog_find(resolution->catalog, request->key) : NULL;
    if (named && named->origin == ORIGIN_IMAGE)
        return named;
    Toolchain *locked = resolution->lock ? select_by_lock(resolution->settings, resolution->catalog, request,
                                                          resolution->lock, pins == PINS_BIND ? error : NULL)
                                         : NULL;
    if (locked || (resolution->lock && pins == PINS_BIND))
        return locked;
    if (resolution->settings->image && !named && request->kind == TOOLCHAIN_COMPILER)
        return select_for_image(resolution->settings, resolution->catalog, request, error);
    return select_by_name(resolution->settings, resolution->catalog, request, error);
}

/* Moves the toolchain into the inventory. No key is requested twice. */
static void take(Inventory *inventory, Toolchain *toolchain)
{
    json_t *pin = json_incref(toolchain->pin);
    if (toolchain->toolkit) {
        toolchain->toolkit->pin = pin;
        g_ptr_array_add(inventory->toolkits, g_steal_pointer(&toolchain->toolkit));
    } else {
        toolchain->compiler->pin = pin;
        g_ptr_array_add(inventory->compilers, g_steal_pointer(&toolchain->compiler));
    }
}

static int compare_toolkits(gconstpointer a, gconstpointer b)
{
    return axis_value_compare((*(Toolkit *const *)a)->release, (*(Toolkit *const *)b)->release);
}

static void add_candidate(GPtrArray *compilers, const char *key)
{
    const char *slash = strchr(key, '/');
    if (toolchain_kind_of_key(key) != TOOLCHAIN_COMPILER || !slash)
        return;
    Compiler *compiler = g_new(Compiler, 1);
    *compiler = (Compiler){.name = g_strndup(key, slash - key),
                           .cpu = g_strdup(slash + 1),
                           .family = g_str_has_prefix(key, "clang") ? COMPILER_CLANG : COMPILER_GCC,
                           .major = (int)g_ascii_strtoll(key + strcspn(key, "123456789"), NULL, 10)};
    g_ptr_array_add(compilers, compiler);
}

/* The Compilers that may replace the default compiler. Each has only the members that its key gives. */
static GPtrArray *find_candidates(const Resolution *resolution, PinMode pins)
{
    GPtrArray *compilers = g_ptr_array_new_with_free_func((GDestroyNotify)compiler_free);
    gboolean locked = resolution->lock && pins == PINS_BIND;
    const char *key;
    json_t *pin;
    json_object_foreach (locked ? lock_file_pins(resolution->lock) : NULL, key, pin)
        add_candidate(compilers, key);
    EACH (const Toolchain, toolchain, resolution->catalog)
        if (toolchain->compiler && (!locked || toolchain->origin == ORIGIN_IMAGE) &&
            toolchain == catalog_find(resolution->catalog, toolchain->key))
            add_candidate(compilers, toolchain->key);
    return compilers;
}

static gboolean collect_requests(Resolution *resolution, PinMode pins, GError **error)
{
    g_autoptr(GPtrArray) candidates = find_candidates(resolution, pins);
    Inventory defaults = *resolution->inventory;
    defaults.compilers = candidates;
    g_clear_pointer(&resolution->requests, g_ptr_array_unref);
    if (resolution->cells && !resolution->axes)
        resolution->requests =
            toolchain_requests_of_cells(resolution->recipe, resolution->cells, &defaults, error);
    else if (resolution->recipe || resolution->axes)
        resolution->requests = toolchain_requests_of(resolution->recipe, resolution->axes, &defaults, error);
    else
        resolution->requests = requests_for_all(resolution->catalog);
    GPtrArray *requests = resolution->requests;
    for (guint i = requests && resolution->needed_only ? requests->len : 0; i-- > 0;)
        if (!((const ToolchainRequest *)requests->pdata[i])->needed)
            g_ptr_array_remove_index(requests, i);
    return requests != NULL;
}

static void add_pairs(const Resolution *resolution, const ToolchainRequest *request,
                      const Toolchain *compiler, PinMode pins)
{
    EACH (const char, release, request->releases) {
        CompilerPair pair = {.toolkit = inventory_find_toolkit(resolution->inventory, release),
                             .compiler = compiler->compiler,
                             .origin = compiler->origin,
                             .lock = pins == PINS_BIND ? resolution->lock : NULL};
        if (pair.toolkit && compat_can_use(pair.toolkit, request->name))
            g_array_append_val(resolution->pairs, pair);
    }
}

static char *explain_pair(const CompilerPair *pair)
{
    g_autofree char *advice = compiler_pair_advice(pair);
    return g_strconcat(pair->problem, "; ", advice, NULL);
}

static void check_pairs(const Resolution *resolution)
{
    compiler_pairs_check(resolution->settings, resolution->pairs);
    for (guint i = 0; i < resolution->pairs->len; i++) {
        CompilerPair *pair = &g_array_index(resolution->pairs, CompilerPair, i);
        if (pair->fallback)
            g_ptr_array_add(resolution->inventory->fallbacks, g_steal_pointer(&pair->fallback));
        if (pair->problem)
            g_hash_table_insert(
                resolution->inventory->problems,
                inventory_pair_key(pair->toolkit->release, pair->compiler->name, pair->compiler->cpu),
                explain_pair(pair));
    }
}

static void resolve_request(const Resolution *resolution, const ToolchainRequest *request, PinMode pins)
{
    g_autoptr(GError) problem = NULL;
    Toolchain *toolchain = select_toolchain(resolution, request, pins, &problem);
    /* A missing component must not stop the cells that do without it. The plan reports it for the others. */
    if (!toolchain && request->parts_vary && !resolution->needed_only) {
        ToolchainRequest bare = *request;
        bare.parts = (char *[]){NULL};
        toolchain = select_toolchain(resolution, &bare, pins, NULL);
    }
    if (!toolchain) {
        g_hash_table_insert(resolution->inventory->problems, g_strdup(request->key),
                            g_strdup(problem->message));
        return;
    }
    add_pairs(resolution, request, toolchain, pins);
    take(resolution->inventory, toolchain);
}

/* The toolkits come first, since they decide which compiler a cell gets if it names none. */
static gboolean resolve_requests(Resolution *resolution, PinMode pins, GError **error)
{
    if (!collect_requests(resolution, pins, error))
        return FALSE;
    EACH (const ToolchainRequest, request, resolution->requests)
        if (request->kind == TOOLCHAIN_TOOLKIT)
            resolve_request(resolution, request, pins);
    g_ptr_array_sort(resolution->inventory->toolkits, compare_toolkits);

    if ((resolution->recipe || resolution->axes) && !collect_requests(resolution, pins, error))
        return FALSE;
    EACH (const ToolchainRequest, request, resolution->requests)
        if (request->kind != TOOLCHAIN_TOOLKIT)
            resolve_request(resolution, request, pins);
    check_pairs(resolution);
    PackageQuery query = {resolution->settings, resolution->recipe, resolution->cells,
                          resolution->lock,     pins == PINS_BIND,  resolution->needed_only};
    return package_sets_resolve(&query, resolution->inventory, error);
}

/* The components that cells need of the toolkit, and that it has. The caller frees them. */
static GStrv needs_of(const Resolution *resolution, const Toolkit *toolkit)
{
    g_autoptr(GStrvBuilder) needs = g_strv_builder_new();
    EACH (const ToolchainRequest, request, resolution->requests)
        for (char **part = request->parts; *part && g_str_equal(request->key, toolkit->name); part++)
            if (g_strv_contains((const char *const *)toolkit->components, *part))
                g_strv_builder_add(needs, *part);
    return g_strv_builder_end(needs);
}

static gboolean prepare_with(const Resolution *resolution, const Compiler *compiler, GError **error)
{
    EACH (Toolkit, toolkit, resolution->inventory->toolkits) {
        g_auto(GStrv) needs = needs_of(resolution, toolkit);
        if (!toolkit->cross_dir &&
            !cross_libraries_prepare(resolution->settings->folder, toolkit, needs, compiler, error)) {
            g_prefix_error(error, "cannot make import libraries of %s for %s: ", toolkit->name,
                           platform_other()->cpu);
            return FALSE;
        }
    }
    return TRUE;
}

/* A failure is recorded as a problem of the cross compiler whose binutils were used, so that native cells
 * still build. */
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
    /* If no cross compiler is left, still set cross_dir, so that the compiler is the only thing that the
     * cells lack. */
    EACH (const ToolchainRequest, request, resolution->requests)
        if (request->platform != platform_native())
            prepare_with(resolution, NULL, NULL);
}

void resolution_add_problem(const Resolution *resolution, const char *problem)
{
    GString *problems = resolution->problems;
    if (problems && problem)
        g_string_append_printf(problems, "%s%s", problems->len ? "\n" : "", problem);
}

static void collect_problems(const Resolution *resolution)
{
    EACH (const ToolchainRequest, request, resolution->requests)
        resolution_add_problem(resolution,
                               g_hash_table_lookup(resolution->inventory->problems, request->key));
    EACH (const PackageSet, set, resolution->inventory->package_sets) {
        if (set->unsupported)
            g_printerr("%s\n", set->problem);
        else
            resolution_add_problem(resolution, set->problem);
    }
    for (guint i = 0; i < resolution->pairs->len; i++) {
        const CompilerPair *pair = &g_array_index(resolution->pairs, CompilerPair, i);
        g_autofree char *problem = pair->problem ? explain_pair(pair) : NULL;
        /* A problem that no install fixes must not keep the other cells from their toolchains or their
         * lock. */
        if (pair->command)
            resolution_add_problem(resolution, problem);
        else if (problem)
            g_printerr("%s\n", problem);
    }
}

gboolean resolution_fill(Resolution *resolution, PinMode pins, GError **error)
{
    if (!resolve_requests(resolution, pins, error))
        return FALSE;
    if (resolution->problems) {
        collect_problems(resolution);
        return TRUE;
    }
    if (resolution->recipe || resolution->axes)
        prepare_cross_builds(resolution);
    clang_probe_cells(resolution->settings, resolution->recipe, resolution->cells, resolution->inventory);
    return TRUE;
}

void toolchains_install_default_fallback(const ToolchainSettings *settings, const Toolkit *toolkit)
{
    g_auto(Resolution) resolution = {.settings = settings};
    resolution_begin(&resolution, NULL, NULL);
    g_autoptr(GPtrArray) candidates = find_candidates(&resolution, PINS_BIND);
    Inventory machine = *resolution.inventory;
    machine.compilers = candidates;
    g_autofree char *name = axis_defaults_compiler(&machine, toolkit, machine.cpu);
    g_autofree char *key = g_strconcat(name, "/", machine.cpu, NULL);
    const Toolchain *compiler = catalog_find(resolution.catalog, key);
    if (!compiler || !compiler->compiler)
        return;
    g_array_append_vals(
        resolution.pairs,
        &(CompilerPair){.toolkit = toolkit, .compiler = compiler->compiler, .origin = compiler->origin}, 1);
    compiler_pairs_check(settings, resolution.pairs);
    const CompilerPair *pair = &g_array_index(resolution.pairs, CompilerPair, 0);
    g_autofree char *problem = pair->problem ? explain_pair(pair) : NULL;
    if (problem)
        g_printerr("%s\n", problem);
}
