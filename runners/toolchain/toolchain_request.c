#include "runners/toolchain/toolchain_request.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "matrix/plan/axis_defaults.h"
#include "matrix/plan/compat.h"
#include "matrix/recipe/toolkit_components.h"

#include <stdlib.h>
#include <string.h>

#define NAME_PATTERN "^(cuda-[1-9][0-9]?\\.[0-9]{1,2}|(gcc|clang)-[1-9][0-9]?|" PACKAGES_KEY ")\\z"

ToolchainKind toolchain_kind_of_key(const char *key)
{
    if (g_str_has_prefix(key, "cuda-"))
        return TOOLCHAIN_TOOLKIT;
    return g_str_has_prefix(key, PACKAGES_KEY) ? TOOLCHAIN_PACKAGES : TOOLCHAIN_COMPILER;
}

static gboolean check_part(const char *part, GError **error)
{
    if (component_find(part))
        return TRUE;
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Component *component = COMPONENTS; component->name; component++)
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", component->name);
    return heddle_fail(error, HEDDLE_ERROR_USAGE, "unknown component \"%s\"; the components are %s", part,
                       known->str);
}

static GStrv sorted_set(char *const *parts)
{
    GStrv set = g_new0(char *, parts ? g_strv_length((char **)parts) + 1 : 1);
    gsize count = 0;
    for (; parts && *parts; parts++)
        if (!g_strv_contains((const char *const *)set, *parts))
            set[count++] = g_strdup(*parts);
    text_sort(set, count);
    return set;
}

ToolchainRequest *toolchain_request_new(const char *name, const Platform *platform, char *const *parts,
                                        GError **error)
{
    if (!g_regex_match_simple(NAME_PATTERN, name, G_REGEX_RAW, 0)) {
        heddle_fail(error, HEDDLE_ERROR_USAGE,
                    "\"%s\" names no toolchain; names are like cuda-12.9, gcc-13 and clang-18", name);
        return NULL;
    }
    g_autoptr(ToolchainRequest) request = g_new(ToolchainRequest, 1);
    ToolchainKind kind = toolchain_kind_of_key(name);
    *request = (ToolchainRequest){
        .kind = kind,
        .name = g_strdup(name),
        .key = kind == TOOLCHAIN_COMPILER ? g_strconcat(name, "/", platform->cpu, NULL) : g_strdup(name),
        .platform = platform,
        .parts = sorted_set(kind == TOOLCHAIN_TOOLKIT ? parts : NULL),
        .needed = TRUE,
        .releases = g_ptr_array_new_with_free_func(g_free),
    };
    for (char **part = request->parts; *part; part++)
        if (!check_part(*part, error))
            return NULL;
    return g_steal_pointer(&request);
}

void toolchain_request_free(ToolchainRequest *request)
{
    if (!request)
        return;
    g_free(request->name);
    g_free(request->key);
    g_strfreev(request->parts);
    g_ptr_array_unref(request->releases);
    g_free(request);
}

char *toolchain_request_command(const ToolchainRequest *request)
{
    GString *command = g_string_new("heddle toolchain install");
    g_string_append_printf(command, " %s", request->name);
    if (request->platform != platform_native())
        g_string_append_printf(command, " --cpu %s", request->platform->cpu);
    for (char **part = request->parts; *part; part++)
        g_string_append_printf(command, "%s%s", part == request->parts ? " --with " : ",", *part);
    return g_string_free(command, FALSE);
}

/* Adds the request unless the list has one with its key. Returns the request in the list, or NULL if `taken`
 * is NULL. */
static ToolchainRequest *add_request(GPtrArray *requests, ToolchainRequest *taken, gboolean needed)
{
    g_autoptr(ToolchainRequest) request = taken;
    if (!request)
        return NULL;
    EACH (ToolchainRequest, known, requests) {
        if (g_str_equal(known->key, request->key)) {
            known->needed |= needed;
            return known;
        }
    }
    request->needed = needed;
    g_ptr_array_add(requests, request);
    return g_steal_pointer(&request);
}

/* What the cells of one recipe have in common. */
typedef struct {
    const Recipe *recipe;
    const Inventory *defaults;
    /* For each axis, the matrix's first value, or else the default; the compiler has no default here. */
    Axes *first;
    GStrv needs; /* the components that every cell needs, or NULL */
    GPtrArray *requests;
} RequestCollector;

static const char *value_of(const RequestCollector *collector, const Axes *cell, const char *axis)
{
    const char *value = axes_get(cell, axis);
    return value ? value : axes_get(collector->first, axis);
}

/* NULL for a cell with no toolkit. */
static const char *release_of(const RequestCollector *collector, const Axes *cell)
{
    const char *release = value_of(collector, cell, AXIS_CUDA);
    return g_strcmp0(release, CUDA_NONE) == 0 ? NULL : release;
}

/* NULL if the machine has no cc, and the toolkit that would suggest another is not known. */
static char *default_compiler(const Inventory *defaults, const char *release, const char *cpu)
{
    const Toolkit *toolkit = inventory_find_toolkit(defaults, release);
    const char *usual = defaults->default_compiler;
    return !toolkit || (usual && compat_can_use(toolkit, usual))
               ? g_strdup(usual)
               : axis_defaults_compiler(defaults, toolkit, cpu);
}

static gboolean add_cell(const RequestCollector *collector, const Axes *cell, gboolean needed, GError **error)
{
    const char *release = release_of(collector, cell);
    const char *cpu = value_of(collector, cell, AXIS_CPU);
    if (!platform_find(cpu))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "unknown CPU \"%s\"; it is x86_64 or aarch64", cpu);

    const char *named = value_of(collector, cell, AXIS_COMPILER);
    g_autofree char *compiler = named ? g_strdup(named) : default_compiler(collector->defaults, release, cpu);
    g_autofree char *toolkit = release ? g_strconcat("cuda-", release, NULL) : NULL;
    if (toolkit &&
        !add_request(collector->requests,
                     toolchain_request_new(toolkit, platform_native(), collector->needs, error), needed))
        return FALSE;
    if (!compiler)
        return TRUE;
    ToolchainRequest *request = add_request(
        collector->requests, toolchain_request_new(compiler, platform_find(cpu), NULL, error), needed);
    if (request && needed && release &&
        !g_ptr_array_find_with_equal_func(request->releases, release, g_str_equal, NULL))
        g_ptr_array_add(request->releases, g_strdup(release));
    return request != NULL;
}

/* Goes through the combinations of the axes that choose toolchains. An exclude that names any other axis
 * matches no combination. That is right, because it leaves some cells that need those toolchains. */
static gboolean add_matrix(const RequestCollector *collector, Axes *cell, const char *const *axes,
                           GError **error)
{
    if (!*axes) {
        gboolean excluded = FALSE;
        EACH (const Selector, exclude, collector->recipe->exclude)
            excluded |= selector_matches(exclude, cell);
        return add_cell(collector, cell, !excluded, error);
    }
    const Axis *axis = selector_find(collector->recipe->matrix, *axes);
    if (!axis)
        return add_matrix(collector, cell, axes + 1, error);
    EACH (const char, value, axis->values) {
        axes_set(cell, *axes, value);
        if (!add_matrix(collector, cell, axes + 1, error))
            return FALSE;
    }
    return TRUE;
}

static const char *const TOOLCHAIN_AXES[] = {AXIS_CUDA, AXIS_COMPILER, AXIS_CPU, NULL};

static Axes *first_values(const Recipe *recipe, const Inventory *defaults)
{
    const char *values[] = {defaults->default_cuda, NULL, defaults->cpu};
    Axes *first = axes_new();
    for (gsize i = 0; i < G_N_ELEMENTS(values); i++) {
        const Axis *axis = recipe ? selector_find(recipe->matrix, TOOLCHAIN_AXES[i]) : NULL;
        if (axis || values[i])
            axes_set(first, TOOLCHAIN_AXES[i], axis ? axis->values->pdata[0] : values[i]);
    }
    return first;
}

static gboolean add_recipe(const RequestCollector *collector, GError **error)
{
    g_autoptr(Axes) cell = axes_copy(collector->first);
    if (recipe_has_combinations(collector->recipe) && !add_matrix(collector, cell, TOOLCHAIN_AXES, error))
        return FALSE;
    EACH (const Axes, included, collector->recipe->include)
        if (!add_cell(collector, included, TRUE, error))
            return FALSE;
    return TRUE;
}

static gboolean overrides_needs(const Recipe *recipe)
{
    EACH (const Override, override, recipe->overrides)
        if (node_get(override->node, "needs"))
            return TRUE;
    return FALSE;
}

static void add_needs(const RequestCollector *collector, const Axes *cell)
{
    const char *release = release_of(collector, cell);
    g_autofree char *key = release ? g_strconcat("cuda-", release, NULL) : NULL;
    g_autoptr(Recipe) own = recipe_for_cell(collector->recipe, cell);
    EACH (ToolchainRequest, request, collector->requests) {
        if (g_strcmp0(request->key, key) != 0)
            continue;
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        g_strv_builder_addv(builder, (const char **)request->parts);
        g_strv_builder_addv(builder, (const char **)own->needs);
        g_auto(GStrv) both = g_strv_builder_end(builder);
        g_strfreev(request->parts);
        request->parts = sorted_set(both);
        request->parts_vary = TRUE;
    }
}

/* Asks of each toolkit the components that any of its cells needs. */
static void add_needs_of_cells(const RequestCollector *collector, const GPtrArray *cells)
{
    const char *default_sm = axis_defaults_architecture(collector->recipe, collector->defaults);
    EACH (const Axes, cell, cells) {
        g_autoptr(Axes) whole = axis_defaults_complete(cell, collector->defaults, default_sm);
        add_needs(collector, whole);
    }
}

GPtrArray *toolchain_requests_of(const Recipe *recipe, const Axes *axes, const Inventory *defaults,
                                 GError **error)
{
    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_request_free);
    g_autoptr(Axes) first = first_values(recipe, defaults);
    g_autoptr(Recipe) own = recipe && axes ? recipe_for_cell(recipe, axes) : NULL;
    gboolean needs_vary = !axes && overrides_needs(recipe);
    RequestCollector collector = {
        .recipe = recipe, .defaults = defaults, .first = first, .requests = requests};
    if (recipe && !needs_vary)
        collector.needs = own ? own->needs : recipe->needs;
    if (axes ? !add_cell(&collector, axes, TRUE, error) : !add_recipe(&collector, error))
        return NULL;
    g_autoptr(GPtrArray) cells = needs_vary ? recipe_cells(recipe) : NULL;
    if (cells)
        add_needs_of_cells(&collector, cells);
    return g_steal_pointer(&requests);
}

GPtrArray *toolchain_requests_of_cells(const Recipe *recipe, const GPtrArray *cells,
                                       const Inventory *defaults, GError **error)
{
    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func((GDestroyNotify)toolchain_request_free);
    g_autoptr(Axes) first = first_values(recipe, defaults);
    RequestCollector collector = {
        .recipe = recipe, .defaults = defaults, .first = first, .requests = requests};
    EACH (const Axes, cell, cells)
        if (!add_cell(&collector, cell, TRUE, error))
            return NULL;
    add_needs_of_cells(&collector, cells);
    return g_steal_pointer(&requests);
}
