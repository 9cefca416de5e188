#include "tests/unit/unit.h"

#include "matrix/history/support_table.h"
#include "matrix/model/each.h"
#include "matrix/recipe/device.h"

/* The cells' labels, each followed by its DeviceCompiler; or the error. */
static char *describe_cells(const char *keys)
{
    g_autofree char *text = g_strconcat(keys, "\nbuild: make\n", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Recipe) recipe = recipe_parse("r", text, strlen(text), &error);
    if (!recipe)
        return g_strdup(error->message);
    static const char *const NAMES[] = {"unnamed", "nvcc", "clang"};
    g_autoptr(GPtrArray) cells = recipe_cells(recipe);
    GString *list = g_string_new(NULL);
    EACH (const Axes, axes, cells) {
        g_autofree char *label = axes_label(axes);
        g_autoptr(Recipe) own = recipe_for_cell(recipe, axes);
        g_string_append_printf(list, "[%s: %s]", label, NAMES[recipe_device_compiler(own, axes)]);
    }
    return g_string_free(list, FALSE);
}

TEST(device_is_an_axis_only_where_the_recipe_names_it)
{
    static const char *const CASES[][2] = {
        {"matrix: {sm: 80}", "[sm_80: unnamed]"},
        {"matrix: {device: [nvcc, clang]}", "[device=nvcc: nvcc][device=clang: clang]"},
        {"matrix: {vars: {device: [gpu, clang]}}", "[device=gpu: unnamed][device=clang: unnamed]"},
        {"matrix: {vars: {device: a}}\ninclude: [{device: clang}]", "[device=clang: unnamed]"},
        {"matrix: {sm: 80}\ninclude: [{device: clang}]", "[sm_80: unnamed][sm_80 device=clang: clang]"},
        {"include: [{vars: {device: clang}}]", "[device=clang: unnamed]"},
        {"matrix: {cuda: [none, 12.9], device: [nvcc, clang]}", "[cuda-none: unnamed][cuda-12.9 device=nvcc"},
        {"matrix: {device: clang}\ninclude: [{cuda: none}]", "[cuda-none: unnamed]"},
        {"include: [{cuda: none, device: clang}]", "has no device"},
        {"include: [{device: gcc}]", "r:1:20: unknown device compiler \"gcc\""},
        {"matrix: {device: clang-19}", "clang's version goes under compiler"},
        {"matrix: {device: clang, vars: {device: a}}", "would share one variable"},
        {"matrix: {device: [nvcc, clang]}\nexclude: [{device: clan}]", "did you mean \"clang\""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *cells = describe_cells(CASES[i][0]);
        assert_contains(cells, CASES[i][1]);
    }
}

static Cell *make_cell(const char *device, CellState state)
{
    Axes *axes = axes_new();
    axes_set(axes, AXIS_CUDA, "12.9");
    axes_set(axes, AXIS_COMPILER, "clang-19");
    axes_set(axes, AXIS_CPU, "x86_64");
    axes_set(axes, AXIS_SM, "80");
    axes_set(axes, AXIS_DEVICE, device);
    Cell *cell = cell_new(axes);
    cell->outcome.state = state;
    cell->outcome.evidence = EVIDENCE_COMPILED;
    return cell;
}

TEST(the_support_table_keeps_the_two_compilers_apart)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    g_ptr_array_add(cells, make_cell(DEVICE_CLANG, CELL_FAILED));
    g_ptr_array_add(cells, make_cell(DEVICE_NVCC, CELL_PASSED));
    g_autoptr(GPtrArray) entries = support_table_entries(cells);
    g_autoptr(GHashTable) current = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_hash_table_add(current, &((Cell *)cells->pdata[0])->build);
    g_autofree char *table = support_table_to_markdown(entries, current);
    assert_contains(table, "| 12.9 | clang-19 | x86_64 | compiled |\n"
                           "| 12.9 | clang-19 (also for device code) | x86_64 | failed |\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_is_an_axis_only_where_the_recipe_names_it),
        cmocka_unit_test(the_support_table_keeps_the_two_compilers_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
