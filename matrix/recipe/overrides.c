/* A recipe's overrides, and the recipe that they leave one cell with. */
#include "matrix/recipe/sections.h"

#include "matrix/model/each.h"

#define MEMBER(name) offsetof(Recipe, name), sizeof(typeof(((Recipe *)NULL)->name))

/* The keys that an override replaces, with a row for each member that the key's reader fills. `env` is not
 * here, because recipe_env merges it. */
static const struct {
    const char *key;
    gsize offset, size;
} OVERRIDABLE[] = {
    {"packages", MEMBER(packages)},   {"needs", MEMBER(needs)},         {"build", MEMBER(build)},
    {"build", MEMBER(build_secrets)}, {"test", MEMBER(test)},           {"gpu_test", MEMBER(gpu_test)},
    {"artifacts", MEMBER(artifacts)}, {"verify", MEMBER(verify)},       {"verify", MEMBER(verify_ignore)},
    {"limits", MEMBER(memory_limit)}, {"limits", MEMBER(time_limit)},   {"image", MEMBER(image)},
    {"budgets", MEMBER(budgets)},     {"benchmark", MEMBER(benchmark)},
};

struct OverrideIndex {
    char *axis;
    OverrideSet indifferent; /* the overrides that do not name the axis */
    GHashTable *by_value;    /* the OverrideSet that each value of the axis allows; filled on demand */
};

void override_free(Override *override)
{
    selector_free(override->where);
    recipe_free(override->values);
    g_free(override);
}

void override_index_free(OverrideIndex *index)
{
    g_free(index->axis);
    g_hash_table_unref(index->by_value);
    g_free(index);
}

gboolean recipe_key_is_overridable(const char *key)
{
    for (gsize i = 0; i < G_N_ELEMENTS(OVERRIDABLE); i++)
        if (g_str_equal(OVERRIDABLE[i].key, key))
            return TRUE;
    return g_str_equal(key, "env");
}

gboolean override_drops_key(const char *key, const YamlNode *value)
{
    return g_strv_contains((const char *[]){"build", "test", "gpu_test", "benchmark", "image", NULL}, key) &&
           value->kind == NODE_TEXT && g_ascii_strcasecmp(value->text, "false") == 0;
}

/* The recipe's own table, with advice in place of each key that is the same for all cells. */
static GArray *fields_for(const YamlNode *entry)
{
    GArray *fields = g_array_new(TRUE, TRUE, sizeof(Field));
    g_array_append_vals(fields, &(Field)SECTION("where", skip_field), 1);
    for (const Field *row = RECIPE_FIELDS; row->key; row++) {
        Field field = *row;
        const YamlNode *value = node_get(entry, row->key);
        if (axis_is_built_in(row->key) || g_str_equal(row->key, "vars"))
            field = (Field)MISPLACED(row->key, "it goes under where, as in `where: {sm: 90}`");
        else if (row->read && !recipe_key_is_overridable(row->key))
            field =
                (Field)MISPLACED(row->key, "it is the same for all cells; move it to the top of the recipe");
        else if (value && override_drops_key(row->key, value))
            field.read = skip_field;
        g_array_append_val(fields, field);
    }
    return fields;
}

static gboolean read_override(SelectorReader *reader, const YamlNode *entry, Override *override,
                              GError **error)
{
    g_autoptr(GArray) fields = fields_for(entry);
    if (!read_fields(entry, (const Field *)fields->data, override->values, error))
        return FALSE;
    const YamlNode *where = node_get(entry, "where");
    if (!where || where->blank)
        return node_fail(entry, error, "this override names no cells; add `where`, as in `where: {sm: 90}`");
    for (gsize i = 0; i < G_N_ELEMENTS(OVERRIDABLE); i++) {
        const YamlNode *value = node_get(entry, OVERRIDABLE[i].key);
        if (value && !value->blank)
            override->rows |= 1U << i;
    }
    return (override->where = read_selector(reader, where, error)) != NULL;
}

static void set_add(OverrideSet *set, guint override)
{
    set->words[override / 64] |= G_GUINT64_CONSTANT(1) << override % 64;
}

static void index_axis(Recipe *recipe, const char *axis)
{
    EACH (const OverrideIndex, known, recipe->override_indexes)
        if (g_str_equal(known->axis, axis))
            return;
    OverrideIndex *index = g_new(OverrideIndex, 1);
    *index = (OverrideIndex){.axis = g_strdup(axis),
                             .by_value = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (guint i = 0; i < recipe->overrides->len; i++)
        if (!selector_find(((const Override *)recipe->overrides->pdata[i])->where, axis))
            set_add(&index->indifferent, i);
    g_ptr_array_add(recipe->override_indexes, index);
}

gboolean read_overrides(const YamlNode *node, gpointer target, GError **error)
{
    G_STATIC_ASSERT(G_N_ELEMENTS(OVERRIDABLE) <= 32);
    Recipe *recipe = target;
    if (node_count(node) > RECIPE_MAX_OVERRIDES)
        return node_fail(node, error, "more than %d overrides, which is the limit", RECIPE_MAX_OVERRIDES);
    g_auto(SelectorReader) reader = selector_reader_new("overrides", "override", recipe);
    for (guint i = 0; i < node_count(node); i++) {
        Override *override = g_new(Override, 1);
        *override = (Override){.node = node_item(node, i), .values = recipe_new()};
        g_ptr_array_add(recipe->overrides, override);
        if (!read_override(&reader, override->node, override, error))
            return FALSE;
    }
    EACH (const Override, override, recipe->overrides)
        EACH (const Axis, axis, override->where->axes)
            index_axis(recipe, axis->name);
    return TRUE;
}

/* `value` is NULL for a cell that lacks the axis. */
static const OverrideSet *allowed_by(const Recipe *recipe, const OverrideIndex *index, const char *value)
{
    if (!value)
        return &index->indifferent;
    const OverrideSet *known = g_hash_table_lookup(index->by_value, value);
    if (known)
        return known;
    OverrideSet *set = g_memdup2(&index->indifferent, sizeof *set);
    for (guint i = 0; i < recipe->overrides->len; i++) {
        const Axis *axis = selector_find(((const Override *)recipe->overrides->pdata[i])->where, index->axis);
        if (axis && axis_selects(axis, value))
            set_add(set, i);
    }
    g_hash_table_insert(index->by_value, g_strdup(value), set);
    return set;
}

static OverrideSet find_matching(const Recipe *recipe, const Axes *axes)
{
    OverrideSet matching;
    memset(&matching, recipe->overrides->len ? 0xff : 0, sizeof matching);
    EACH (const OverrideIndex, index, recipe->override_indexes) {
        const OverrideSet *allowed = allowed_by(recipe, index, axes_get(axes, index->axis));
        for (gsize i = 0; i < G_N_ELEMENTS(matching.words); i++)
            matching.words[i] &= allowed->words[i];
    }
    return matching;
}

GPtrArray *recipe_applied_overrides(const Recipe *recipe)
{
    GPtrArray *applied = g_ptr_array_new();
    for (gsize i = 0; i < G_N_ELEMENTS(recipe->applied.words); i++)
        for (guint64 rest = recipe->applied.words[i]; rest; rest &= rest - 1)
            g_ptr_array_add(applied, recipe->overrides->pdata[i * 64 + __builtin_ctzll(rest)]);
    return applied;
}

static void drop_what_needs_cuda(Recipe *own)
{
    static char *nothing[] = {NULL};
    own->needs = nothing;
    own->gpu_test = own->benchmark.step = (TestStep){.reports = nothing, .secrets = nothing};
    own->without_cuda = TRUE;
}

Recipe *recipe_for_cell(const Recipe *recipe, const Axes *axes)
{
    Recipe *whole = recipe->whole ? recipe->whole : (Recipe *)recipe;
    Recipe *own = g_rc_box_dup(sizeof(Recipe), whole);
    own->whole = g_rc_box_acquire(whole);
    own->applied = find_matching(whole, axes);
    g_autoptr(GPtrArray) applied = recipe_applied_overrides(own);
    EACH (const Override, override, applied)
        for (gsize i = 0; i < G_N_ELEMENTS(OVERRIDABLE); i++)
            if (override->rows & 1U << i)
                memcpy((char *)own + OVERRIDABLE[i].offset,
                       (const char *) override->values + OVERRIDABLE[i].offset, OVERRIDABLE[i].size);
    if (!axes_use_cuda(axes))
        drop_what_needs_cuda(own);
    return own;
}

Recipe *recipe_parse_for_cell(const char *text, const Axes *axes, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, text, strlen(text), error);
    return recipe ? recipe_for_cell(recipe, axes) : NULL;
}
