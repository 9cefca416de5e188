#include "matrix/plan/plan.h"

#include "matrix/model/axis_range.h"
#include "matrix/model/each.h"
#include "matrix/model/suggest_name.h"
#include "matrix/plan/axis_defaults.h"
#include "matrix/plan/feasibility.h"
#include "matrix/plan/tier_cover.h"

/* A cell that the recipe names. */
typedef struct {
    Cell *cell;
    guint combination; /* its number, unless it is an include */
    char *left_out;    /* why, or NULL while it is in the plan */
} PlanEntry;

static void entry_free(PlanEntry *entry)
{
    cell_free(entry->cell);
    g_free(entry->left_out);
    g_free(entry);
}

static PlanEntry *add_entry(GPtrArray *entries, Cell *cell)
{
    PlanEntry *entry = g_new0(PlanEntry, 1);
    entry->cell = cell;
    g_ptr_array_add(entries, entry);
    return entry;
}

/* "cuda=12.4,12.9 sm=80" */
static char *describe_selector(const Selector *selector)
{
    GString *text = g_string_new(NULL);
    EACH (const Axis, axis, selector->axes) {
        g_string_append_printf(text, "%s%s", text->len ? " " : "", axis->name);
        for (guint i = 0; i < axis->values->len; i++)
            g_string_append_printf(text, "%c%s", i ? ',' : '=', (const char *)axis->values->pdata[i]);
    }
    return g_string_free(text, FALSE);
}

/* Names only this cell's values, since an exclude may list thousands. */
static char *explain_exclusion(const Recipe *recipe, const Axes *axes)
{
    EACH (const Selector, exclude, recipe->exclude) {
        if (!selector_matches(exclude, axes))
            continue;
        GString *reason = g_string_new("The recipe excludes");
        EACH (const Axis, axis, exclude->axes)
            g_string_append_printf(reason, " %s=%s", axis->name, axes_get(axes, axis->name));
        return g_string_free(reason, FALSE);
    }
    return NULL;
}

static Cell *make_cell(const Recipe *recipe, const Inventory *inventory, const char *default_sm,
                       const Axes *given)
{
    return feasibility_make_cell(recipe, inventory,
                                 axis_defaults_complete_in_root(recipe, given, inventory, default_sm));
}

/* Returns why the tier's `cells` do not select the cell, or NULL if they do. `tier` may be NULL. */
static char *explain_not_in_tier(const Tier *tier, const Axes *axes)
{
    return tier && tier->cells->len > 0 && !selectors_match(tier->cells, axes)
               ? g_strdup_printf("Not among the cells of tier \"%s\"", tier->name)
               : NULL;
}

static void add_combinations(const Recipe *recipe, const Inventory *inventory, const char *default_sm,
                             const Tier *tier, GPtrArray *entries)
{
    for (guint i = 0, count = recipe_count_combinations(recipe); i < count; i++) {
        g_autoptr(Axes) given = recipe_combination(recipe, i);
        if (!given)
            continue;
        PlanEntry *entry = add_entry(entries, make_cell(recipe, inventory, default_sm, given));
        entry->combination = i;
        entry->left_out = explain_exclusion(recipe, entry->cell->axes);
        if (!entry->left_out)
            entry->left_out = explain_not_in_tier(tier, entry->cell->axes);
    }
}

/* Chooses the tier's cells in three rounds. First, cells that can be built cover as much as they can. Then
 * cells with a missing toolchain cover what is left; they stay in as errors, so that a missing toolchain
 * cannot turn the tier green. Last, a value that works nowhere is shown once as unsupported.
 *
 * Cells with and without CUDA are covered apart, because neither kind can stand for the other. */
static void apply_cover(const Recipe *recipe, const Tier *tier, gboolean with_cuda, GPtrArray *all_entries)
{
    const struct {
        CellState state;
        Cover cover;
    } rounds[] = {
        {CELL_QUEUED, tier->cover}, {CELL_ERROR, tier->cover}, {CELL_UNSUPPORTED, COVER_EACH_VALUE}};
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    EACH (PlanEntry, entry, all_entries)
        if (!entry->left_out && axes_use_cuda(entry->cell->axes) == with_cuda)
            g_ptr_array_add(entries, entry);
    if (entries->len == 0)
        return;
    guint count = recipe_count_combinations(recipe);
    g_autofree gboolean *candidates = g_new0(gboolean, count), *chosen = g_new0(gboolean, count);
    for (gsize round = 0; round < G_N_ELEMENTS(rounds); round++) {
        EACH (const PlanEntry, entry, entries)
            candidates[entry->combination] = entry->cell->outcome.state == rounds[round].state;
        tier_cover_extend(recipe->matrix, rounds[round].cover, candidates, chosen);
    }
    EACH (PlanEntry, entry, entries) {
        if (!chosen[entry->combination])
            entry->left_out = g_strdup_printf("Tier \"%s\" %s", tier->name,
                                              entry->cell->outcome.state == CELL_UNSUPPORTED
                                                  ? "leaves it out as unsupported"
                                                  : "covers its values with other cells");
    }
}

/* An include is in every tier whose `cells` do not leave it out, and brings back a cell that an exclude or a
 * cover removed. */
static void add_includes(const Recipe *recipe, const Inventory *inventory, const char *default_sm,
                         const Tier *tier, GPtrArray *entries)
{
    if (recipe->include->len == 0)
        return;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (PlanEntry, entry, entries)
        g_hash_table_insert(known, axes_key(entry->cell->axes), entry);

    EACH (const Axes, given, recipe->include) {
        g_autoptr(Cell) cell = make_cell(recipe, inventory, default_sm, given);
        g_autofree char *key = axes_key(cell->axes);
        PlanEntry *entry = g_hash_table_lookup(known, key);
        if (!entry) {
            entry = add_entry(entries, g_steal_pointer(&cell));
            g_hash_table_insert(known, g_steal_pointer(&key), entry);
        }
        g_free(entry->left_out);
        entry->left_out = explain_not_in_tier(tier, entry->cell->axes);
    }
}

static gboolean fail_unknown(const char *what, const char *typed, const GPtrArray *known, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_extend(names, (GPtrArray *)known, NULL, NULL);
    g_autofree char *advice = suggest_name(typed, (const char *const *)names->pdata);
    return heddle_fail(error, HEDDLE_ERROR_USAGE, "the recipe has no %s \"%s\"; %s", what, typed,
                       names->len ? advice : "it names none");
}

/* A mistyped value is an error even if another value of the same axis matches. */
static gboolean check_selected_axis(const Axis *selected, const Selector *offered, GError **error)
{
    const Axis *axis = selector_find(offered, selected->name);
    if (!axis) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        EACH (const Axis, other, offered->axes)
            g_ptr_array_add(names, other->name);
        return fail_unknown("axis", selected->name, names, error);
    }
    EACH (const char, value, selected->values)
        if (!axis_selects(axis, value))
            return fail_unknown(axis->name, value, axis->values, error);
    EACH (const char, range, selected->ranges) {
        gboolean found = FALSE;
        EACH (const char, value, axis->values)
            found = found || axis_range_holds(axis->name, range, value);
        if (!found)
            return fail_unknown(axis->name, range, axis->values, error);
    }
    return TRUE;
}

static gboolean apply_only(const Selector *typed, GPtrArray *entries, GError **error)
{
    g_autoptr(Selector) offered = selector_new();
    EACH (const PlanEntry, entry, entries)
        for (guint i = 0; i < entry->cell->axes->names->len; i++)
            selector_add(offered, entry->cell->axes->names->pdata[i], entry->cell->axes->values->pdata[i]);
    g_autoptr(Selector) only = recipe_resolve_selection(typed, offered, error);
    if (!only)
        return FALSE;
    EACH (const Axis, selected, only->axes)
        if (!check_selected_axis(selected, offered, error))
            return FALSE;

    gboolean kept = FALSE;
    const char *obstacle = "No one cell has all these values";
    EACH (PlanEntry, entry, entries) {
        gboolean matches = selector_matches(only, entry->cell->axes);
        if (matches && entry->left_out)
            obstacle = entry->left_out;
        else if (matches)
            kept = TRUE;
        else if (!entry->left_out)
            entry->left_out = g_strdup("Not selected by --only");
    }
    g_autofree char *selection = describe_selector(typed);
    return kept || heddle_fail(error, HEDDLE_ERROR_USAGE, "%s selects no cell. %s", selection, obstacle);
}

static const Tier *find_tier(const Recipe *recipe, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (const Tier, tier, recipe->tiers) {
        if (g_str_equal(tier->name, name))
            return tier;
        g_ptr_array_add(names, tier->name);
    }
    fail_unknown("tier", name, names, error);
    return NULL;
}

static Plan *plan_from_entries(GPtrArray *entries)
{
    Plan *plan = g_new(Plan, 1);
    plan->cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    plan->left_out = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    EACH (PlanEntry, entry, entries) {
        if (entry->left_out)
            outcome_set_state(&entry->cell->outcome, entry->cell->outcome.state, "%s", entry->left_out);
        g_ptr_array_add(entry->left_out ? plan->left_out : plan->cells, g_steal_pointer(&entry->cell));
    }
    return plan;
}

Plan *plan_make(const Recipe *recipe, const Inventory *inventory, const char *tier, const Selector *only,
                GError **error)
{
    const Tier *chosen = tier ? find_tier(recipe, tier, error) : NULL;
    if (tier && !chosen)
        return NULL;

    const char *default_sm = axis_defaults_architecture(recipe, inventory);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    add_combinations(recipe, inventory, default_sm, chosen, entries);
    if (chosen && chosen->cover != COVER_FULL) {
        apply_cover(recipe, chosen, TRUE, entries);
        apply_cover(recipe, chosen, FALSE, entries);
    }
    add_includes(recipe, inventory, default_sm, chosen, entries);
    if (only && only->axes->len > 0 && !apply_only(only, entries, error))
        return NULL;

    g_autoptr(Plan) plan = plan_from_entries(entries);
    if (plan->cells->len == 0) {
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "the recipe excludes every cell of %s%s; narrow its excludes",
                    chosen && chosen->cells->len ? "tier " : "its matrix",
                    chosen && chosen->cells->len ? tier : "");
        return NULL;
    }
    return g_steal_pointer(&plan);
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_ptr_array_unref(plan->cells);
    g_ptr_array_unref(plan->left_out);
    g_free(plan);
}

Cell *plan_cell(const Recipe *recipe, const Inventory *inventory, const Axes *axes)
{
    return make_cell(recipe, inventory, axis_defaults_architecture(recipe, inventory), axes);
}

const char *plan_tier_for_event(const Recipe *recipe, const char *event)
{
    EACH (const Tier, tier, recipe->tiers)
        if (event && g_strv_contains((const char *const *)tier->on, event))
            return tier->name;
    return NULL;
}
