#include "matrix/plan/fetch_scope.h"

#include "matrix/model/cell.h"
#include "matrix/model/each.h"
#include "matrix/plan/image.h"
#include "matrix/recipe/variables.h"

#include <string.h>

#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* What is the same for every cell of a recipe. */
typedef struct {
    const Recipe *recipe;
    GHashTable *named;  /* the variables that the step names, itself or through `env` */
    GPtrArray *varying; /* the axes in which the recipe's cells differ */
} FetchFacts;

static void fetch_facts_clear(FetchFacts *facts)
{
    g_hash_table_unref(facts->named);
    g_ptr_array_unref(facts->varying);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FetchFacts, fetch_facts_clear)

static GHashTable *names_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static char *assigned_name(const char *entry)
{
    return g_strndup(entry, strcspn(entry, "="));
}

static void add_variables(GHashTable *names, const char *text)
{
    for (VariableUse use = {.end = text}; variable_next(use.end, &use);)
        g_hash_table_add(names, g_strndup(use.name, use.length));
}

static gboolean uses_any(const char *text, GHashTable *names)
{
    for (VariableUse use = {.end = text}; variable_next(use.end, &use);) {
        g_autofree char *name = g_strndup(use.name, use.length);
        if (g_hash_table_contains(names, name))
            return TRUE;
    }
    return FALSE;
}

static void follow_entries(GHashTable *named, GStrv env)
{
    for (guint i = g_strv_length(env); i-- > 0;) {
        g_autofree char *name = assigned_name(env[i]);
        if (g_hash_table_contains(named, name))
            add_variables(named, env[i]);
    }
}

/* Any word counts, because a script has many ways to read a variable, such as ${HEDDLE_CUDA/./}. */
static GHashTable *find_named(const Recipe *recipe)
{
    GHashTable *named = names_new();
    for (const char *at = recipe->fetch; *(at += strcspn(at, WORD)); at += strspn(at, WORD))
        g_hash_table_add(named, g_strndup(at, strspn(at, WORD)));
    for (guint before = 0; before != g_hash_table_size(named);) {
        before = g_hash_table_size(named);
        EACH (const Override, override, recipe->overrides)
            follow_entries(named, override->values->env);
        follow_entries(named, recipe->env);
    }
    /* The device axis has two variables. */
    if (g_hash_table_contains(named, "HEDDLE_DEVICE"))
        g_hash_table_add(named, variable_of_axis(AXIS_DEVICE));
    return named;
}

static GPtrArray *find_varying(const Recipe *recipe)
{
    GPtrArray *varying = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Selector) values = recipe_values(recipe);
    g_autoptr(GPtrArray) cells = recipe_cells(recipe);
    EACH (const Axis, axis, values->axes) {
        gboolean varies = FALSE;
        for (guint i = 1; i < cells->len && !varies; i++)
            varies = g_strcmp0(axes_get(cells->pdata[i], axis->name), axes_get(cells->pdata[0], axis->name));
        if (varies)
            g_ptr_array_add(varying, g_strdup(axis->name));
    }
    return varying;
}

static FetchFacts fetch_facts_new(const Recipe *recipe)
{
    const Recipe *whole = recipe->whole ? recipe->whole : recipe;
    return (FetchFacts){whole, find_named(whole), find_varying(whole)};
}

/* The axes in which the cells that share this cell's fetch may differ. */
static GHashTable *find_free_axes(const FetchFacts *facts, const Recipe *own)
{
    g_autoptr(GHashTable) of_packages = names_new();
    for (GStrv spec = own->packages; *spec; spec++) {
        add_variables(of_packages, *spec);
        g_hash_table_add(of_packages, variable_of_axis(AXIS_CUDA));
    }
    GHashTable *free_axes = names_new();
    EACH (const char, axis, facts->varying) {
        g_autofree char *variable = variable_of_axis(axis);
        if (!g_hash_table_contains(facts->named, variable) && !g_hash_table_contains(of_packages, variable) &&
            !recipe_image_names_axis(own, axis))
            g_hash_table_add(free_axes, g_strdup(axis));
    }
    /* Even where the recipe names no compiler or sm, they depend on the toolkit. */
    static const char *const FOLLOW_CUDA[] = {AXIS_COMPILER, AXIS_SM};
    for (gsize i = 0; i < G_N_ELEMENTS(FOLLOW_CUDA) && g_hash_table_contains(free_axes, AXIS_CUDA); i++) {
        g_autofree char *variable = variable_of_axis(FOLLOW_CUDA[i]);
        if (!g_hash_table_contains(facts->named, variable) && !selector_find(own->matrix, FOLLOW_CUDA[i]))
            g_hash_table_add(free_axes, g_strdup(FOLLOW_CUDA[i]));
    }
    return free_axes;
}

/* A configure step needs some compiler, CPU and sm, so those of one of the cells stay set. */
static GStrv list_unset(const FetchFacts *facts, GHashTable *free_axes)
{
    g_autoptr(GStrvBuilder) unset = g_strv_builder_new();
    EACH (const char, axis, facts->varying) {
        g_autofree char *variable = variable_of_axis(axis);
        if (g_hash_table_contains(free_axes, axis) &&
            (g_str_equal(axis, AXIS_CUDA) || !axis_is_built_in(axis)))
            g_strv_builder_add(unset, variable);
    }
    return g_strv_builder_end(unset);
}

typedef struct {
    GHashTable *named, *free_axes;
} EntryRule;

/* A variable that the step names is a part of the key. Any other must be the same for all the cells. */
static gboolean is_shared_entry(const Override *override, const char *entry, gconstpointer context)
{
    const EntryRule *rule = context;
    g_autofree char *name = assigned_name(entry);
    EACH (const Axis, axis, override->where->axes)
        if (g_hash_table_contains(rule->free_axes, axis->name))
            return g_hash_table_contains(rule->named, name);
    return TRUE;
}

/* Leaves out the entries that are made from a variable which the step does not get. */
static GStrv list_env(const FetchFacts *facts, const Recipe *own, GHashTable *free_axes, GStrv unset)
{
    g_autoptr(GHashTable) unknown = names_new();
    for (; *unset; unset++)
        g_hash_table_add(unknown, g_strdup(*unset));
    g_auto(GStrv) entries = recipe_env_filtered(own, is_shared_entry, &(EntryRule){facts->named, free_axes});
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *name = assigned_name(*entry);
        if (!uses_any(*entry, unknown))
            g_strv_builder_add(env, *entry);
        else if (!g_strv_contains(STEP_VARIABLES, name))
            g_hash_table_add(unknown, g_steal_pointer(&name));
    }
    return g_strv_builder_end(env);
}

static char *make_key(const Recipe *own, const Axes *axes, GHashTable *free_axes, GStrv env)
{
    g_autoptr(json_t) shared = axes_to_json(axes);
    EACH (const char, axis, axes->names)
        if (g_hash_table_contains(free_axes, axis))
            json_object_del(shared, axis);
    g_auto(GStrv) specs = recipe_packages(own, axes);
    g_autoptr(json_t) all = json_pack("[O o o]", shared, encode_strv(specs), encode_strv(env));
    g_autoptr(Image) image = image_new(own, axes);
    if (image)
        json_array_append_new(all, encode_text(image->key));
    g_autofree char *text = json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static FetchScope *make_scope(const FetchFacts *facts, const Axes *axes)
{
    g_autoptr(Recipe) own = recipe_for_cell(facts->recipe, axes);
    g_autoptr(GHashTable) free_axes = find_free_axes(facts, own);
    FetchScope *scope = g_new(FetchScope, 1);
    scope->unset = list_unset(facts, free_axes);
    scope->env = list_env(facts, own, free_axes, scope->unset);
    scope->key = make_key(own, axes, free_axes, scope->env);
    scope->one_cell = g_hash_table_size(free_axes) == 0;
    return scope;
}

FetchScope *fetch_scope_new(const Recipe *recipe, const Axes *axes)
{
    g_auto(FetchFacts) facts = fetch_facts_new(recipe);
    return make_scope(&facts, axes);
}

void fetch_scope_free(FetchScope *scope)
{
    if (!scope)
        return;
    g_free(scope->key);
    g_strfreev(scope->env);
    g_strfreev(scope->unset);
    g_free(scope);
}

json_t *fetch_scope_keys(const Recipe *recipe, const GPtrArray *cells)
{
    g_auto(FetchFacts) facts = fetch_facts_new(recipe);
    json_t *keys = json_object();
    EACH (const Cell, cell, cells) {
        g_autoptr(FetchScope) scope = make_scope(&facts, cell->axes);
        g_autofree char *name = axes_key(cell->axes);
        json_object_set_new(keys, name, json_string(scope->key));
    }
    return keys;
}
