#include "tests/unit/plan_support.h"

#include "matrix/model/each.h"

static const char MACHINE[] =
    "{'cpu': 'x86_64', 'default_cuda': '13.0', 'default_compiler': 'gcc-13', 'toolkits': ["
    " {'release': '12.0', 'archs': ['50', '60', '75', '80', '86', '90', '90a'], 'newest_gcc': 12, "
    "'newest_clang': 14},"
    " {'release': '12.9', 'archs': ['50', '60', '75', '80', '86', '90', '90a', '120'], 'newest_gcc': 14,"
    "  'newest_clang': 19, 'oldest_clang': 7, 'components': ['nvtx'], 'cross_dir': '/cross'},"
    " {'release': '13.0', 'archs': ['75', '80', '86', '90', '90a', '120'], 'newest_gcc': 15, 'newest_clang': "
    "20}],"
    " 'compilers': ["
    " {'name': 'clang-14', 'cpu': 'x86_64', 'family': 'clang', 'major': 14},"
    " {'name': 'gcc-11', 'cpu': 'x86_64', 'major': 11}, {'name': 'gcc-12', 'cpu': 'x86_64', 'major': 12},"
    " {'name': 'gcc-13', 'cpu': 'x86_64', 'major': 13}, {'name': 'gcc-11', 'cpu': 'aarch64', 'major': 11}]}";

Inventory *plan_machine(void)
{
    g_autofree char *text = g_strdelimit(g_strdup(MACHINE), "'", '"');
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    return inventory_from_json(json);
}

Recipe *recipe_of(const char *text)
{
    g_autofree char *whole = g_strconcat(text, "\nbuild: make\n", NULL);
    g_autoptr(GError) error = NULL;
    Recipe *recipe = recipe_parse(RECIPE_FILE, whole, strlen(whole), &error);
    if (!recipe)
        fail_msg("%s", error->message);
    return recipe;
}

Plan *try_plan(const char *text, const char *tier, const char *only, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_of(text);
    g_autoptr(Inventory) inventory = plan_machine();
    g_autoptr(Selector) selector = selector_new();
    g_auto(GStrv) selections = g_strsplit(only, " ", -1);
    for (char **selection = selections; *selection; selection++)
        assert_true(recipe_parse_selection(selector, *selection, NULL));
    return plan_make(recipe, inventory, tier, selector, error);
}

char *describe_cells(const GPtrArray *cells)
{
    GString *text = g_string_new(NULL);
    EACH (const Cell, cell, cells) {
        g_autofree char *label = axes_label(cell->axes);
        g_string_append_printf(text, "%s%s %s", label, cell->allow_failure ? "?" : "",
                               CELL_STATE_NAMES[cell->outcome.state]);
        g_string_append_printf(text, cell->outcome.reason ? ": %s\n" : "\n", cell->outcome.reason);
    }
    return g_string_free(text, FALSE);
}

void assert_cells(const GPtrArray *cells, const char *expected)
{
    g_autofree char *text = describe_cells(cells);
    assert_string_equal(text, expected);
}

void assert_plan_on(const Inventory *inventory, const char *text, const char *expected)
{
    g_autoptr(Recipe) recipe = recipe_of(text);
    g_autoptr(Plan) plan = plan_make(recipe, inventory, NULL, NULL, NULL);
    assert_cells(plan->cells, expected);
}

void assert_plan(const char *text, const char *expected)
{
    g_autoptr(Inventory) inventory = plan_machine();
    assert_plan_on(inventory, text, expected);
}
