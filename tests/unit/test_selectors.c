/* Ranges, cells with no toolkit, includes with vars of their own, and a tier's cells. */
#include "tests/unit/plan_support.h"

#include "matrix/model/axis_range.h"
#include "matrix/model/each.h"
#include "matrix/recipe/normalize.h"

static gboolean holds(const char *axis, const char *text, const char *value)
{
    g_autofree char *range = normalize_axis_range(axis, text, NULL);
    if (!range)
        fail_msg("%s is refused", text);
    return axis_range_holds(axis, range, value);
}

TEST(ranges_compare_as_versions_do)
{
    static const char *const CASES[][4] = {
        /* axis, range, a value inside, a value outside */
        {"torch", ">2.7", "2.10", "2.7.0"},
        {"torch", "<=2.8", "2.8.0rc1", "nightly"},
        {"std", ">=c++17", "c++20", "20"},
        {"cuda", ">=13", "13.0", "none"},
        {"cuda", "<13.0", "12.10", "none"},
        {"cuda", " >= cuda-12.4, <13", "12.4", "13.0"},
        {"cuda", ">12.4 <=12.9", "12.9", "12.4"},
        {"sm", "<=90", "90a", "100"},
        {"sm", ">90a", "100f", "90a"},
        {"sm", ">=sm_90a", "90", "89"},
        {"sm", ">=8.0", "80+90a", "75+90"},
        {"sm", "<90", "75+89", "75+90"},
        {"compiler", ">=g++-9", "gcc-12", "clang-18"},
        {"compiler", "<clang-15", "clang-14", "gcc-12"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        if (!holds(CASES[i][0], CASES[i][1], CASES[i][2]) || holds(CASES[i][0], CASES[i][1], CASES[i][3]))
            fail_msg("%s %s", CASES[i][0], CASES[i][1]);
}

/* Returns the text of a version with one to three numbers, and sets `rank` to a number in the same order. */
static char *random_version(GRand *random, int *rank)
{
    GString *text = g_string_new(NULL);
    *rank = 0;
    for (int i = 0, count = g_rand_int_range(random, 1, 4); i < 3; i++) {
        int number = i < count ? (const int[]){0, 2, 7, 10, 11}[g_rand_int_range(random, 0, 5)] : 0;
        if (i < count)
            g_string_append_printf(text, "%s%d", i ? "." : "", number);
        *rank = *rank * 100 + number;
    }
    return g_string_free(text, FALSE);
}

TEST(random_bounds_agree_with_arithmetic)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 400; round++) {
        int limit, value;
        g_autofree char *bound = random_version(random, &limit), *version = random_version(random, &value);
        const gboolean expected[] = {value >= limit, value > limit, value <= limit, limit > value};
        for (int i = 0; i < 4; i++) {
            g_autofree char *range = g_strconcat((const char *[]){">=", ">", "<=", "<"}[i], bound, NULL);
            if (holds("v", range, version) != expected[i])
                fail_msg("%s %s", version, range);
        }
    }
}

static char *labels_of(const char *text, const char *tier, const char *only)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = try_plan(text, tier, only, &error);
    if (!plan)
        return g_strdup(error->message);
    GString *labels = g_string_new(NULL);
    EACH (const Cell, cell, plan->cells) {
        g_autofree char *label = axes_label(cell->axes);
        g_string_append_printf(labels, "%s%s%s", labels->len ? ", " : "", label,
                               cell->allow_failure ? "?" : "");
    }
    g_string_replace(labels, " gcc-13 x86_64", "", 0);
    return g_string_free(labels, FALSE);
}

static void assert_labels(const char *text, const char *tier, const char *only, const char *expected)
{
    g_autofree char *labels = labels_of(text, tier, only);
    assert_string_equal(labels, expected);
}

TEST(every_kind_of_selector_takes_ranges)
{
    static const char RECIPE[] = "matrix: {cuda: [12.9, 13.0], vars: {torch: [2.7, 2.10]}}\n"
                                 "exclude: {cuda: '>=13', torch: '<2.8'}\nallow_failure: {torch: '>2.9'}\n"
                                 "tiers: {old: {cells: {cuda: '<13'}}}";
    assert_labels(RECIPE, NULL, "",
                  "cuda-12.9 sm_75 torch=2.7, cuda-12.9 sm_75 torch=2.10?, cuda-13.0 sm_75 torch=2.10?");
    assert_labels(RECIPE, "old", "torch>=2.8", "cuda-12.9 sm_75 torch=2.10?");
    assert_labels(RECIPE, NULL, "cuda=>12.0,<13 torch=<2.10", "cuda-12.9 sm_75 torch=2.7");
    assert_labels(RECIPE, NULL, "cuda>13", "the recipe has no cuda \">13.0\"; did you mean \"13.0\"?");
}

TEST(a_value_that_looks_like_a_range_is_still_a_value)
{
    static const char RECIPE[] = "matrix: {vars: {fmt: ['>=9', '<9', '10']}}\nexclude: {fmt: '>=9'}";
    assert_labels(RECIPE, NULL, "", "cuda-13.0 sm_75 fmt=<9, cuda-13.0 sm_75 fmt=10");
    assert_labels(RECIPE, NULL, "fmt=<9", "cuda-13.0 sm_75 fmt=<9");
}

TEST(a_cell_with_no_toolkit_has_no_sm_and_needs_no_toolkit)
{
    assert_labels("matrix: {cuda: [none, 13.0], sm: [80, 90]}\nexclude: {sm: 80}", NULL, "",
                  "cuda-none, cuda-13.0 sm_90");
    g_autoptr(Inventory) inventory = plan_machine();
    g_ptr_array_set_size(inventory->toolkits, 0);
    g_clear_pointer(&inventory->default_cuda, g_free);
    assert_plan_on(inventory, "needs: cublas\ninclude: [{cuda: None}, {sm: 80}]",
                   "cuda-none gcc-13 x86_64 queued\n"
                   "cuda-none gcc-13 x86_64 sm_80 error: This machine has no CUDA toolkit; run `heddle "
                   "toolchain install cuda-12.9`\n");
}

TEST(rows_with_no_matrix_are_just_those_cells_and_may_bring_vars)
{
    static const char ROWS[] =
        "include: [{cuda: 12.9, sm: 80}, {task: lint, cuda: none}, {vars: {cpus: 2}, task: a}]";
    assert_labels(ROWS, NULL, "", "cuda-12.9 sm_80, cuda-none task=lint, cuda-13.0 sm_75 task=a cpus=2");
    assert_labels(ROWS, NULL, "task=lint", "cuda-none task=lint");
    assert_labels(ROWS, NULL, "sm=80", "cuda-12.9 sm_80");
}

TEST(a_tiers_cells_select_among_includes_too_and_before_the_cover)
{
    static const char RECIPE[] =
        "matrix: {cuda: [none, 12.9, 13.0], sm: [80, 90]}\n"
        "include: [{cuda: none, task: lint}, {cuda: 13.0, sm: 120}]\nexclude: {cuda: 12.9, sm: 80}\n"
        "tiers: {quick: {cells: [{cuda: 13.0, sm: 80}, {task: lint}]}, each: each-value,\n"
        "  new: {cells: {sm: '>=90'}, cover: each-value}, empty: {cells: {cuda: 12.9, sm: 80}}}";
    assert_labels(RECIPE, "quick", "", "cuda-13.0 sm_80, cuda-none task=lint");
    assert_labels(RECIPE, "new", "", "cuda-12.9 sm_90, cuda-13.0 sm_90, cuda-13.0 sm_120");
    assert_labels(RECIPE, "each", "",
                  "cuda-none, cuda-12.9 sm_90, cuda-13.0 sm_80, cuda-none task=lint, cuda-13.0 sm_120");
    assert_labels(RECIPE, "empty", "", "the recipe excludes every cell of tier empty; narrow its excludes");
    assert_labels(RECIPE, "quick", "sm=120", "sm=120 selects no cell. Not among the cells of tier \"quick\"");
}

TEST(a_mistake_gets_its_place_and_a_way_out)
{
    static const char *const CASES[][2] = {
        {"exclude: {cuda: '>=14'}", ":3:17: this exclude matches nothing: the matrix has no cuda >=14.0; let "
                                    "the range hold one of: none, 12.9"},
        {"exclude: {cuda: '>=12.9,'}", ":3:17: \">=12.9,\" is not a range; write one or two bounds"},
        {"exclude: {cuda: '>==12.9'}", ":3:17: unknown CUDA release \"=12.9\""},
        {"exclude: {sm: '>=80+90'}", ":3:15: \"80+90\" cannot bound a range"},
        {"exclude: {cuda: '>none'}", ":3:17: \"none\" cannot bound a range"},
        {"exclude: {cuda: none, sm: 80}",
         ":3:10: this exclude matches nothing: no one cell has all these values"},
        {"include: {sm: '>=80'}", "a range only selects among cells"},
        {"include: {sm: 90}", ":3:10: a cell with `cuda: none` has no sm"},
        {"include: {complier: gcc-12}", ":3:11: unknown axis \"complier\"; did you mean \"compiler\"?"},
        {"include: [{task: a}, {taks: b}]", "did you mean \"task\"?"},
        {"include: {build: make}", "set build for its cell under overrides"},
        {"include: {task: a}\nexclude: {task: a}",
         ":4:11: this exclude matches nothing: only an include has task"},
        {"tiers: {a: {cells: [{sm: 86}]}}",
         ":3:26: this entry of cells matches nothing: the matrix has no sm \"86\"; did you mean \"80\"?"},
        {"tiers: {a: {cells: []}}", ":3:20: this lists no cells"},
        {"overrides: {where: {sn: 80}, test: t}", ":3:21: unknown axis \"sn\"; did you mean \"sm\"?"},
        {"overrides: {where: {sm: 80}, tset: t}", ":3:30: unknown key \"tset\"; did you mean \"test\"?"},
        {"overrides: {where: {sm: 80}, fetch: t}", "\"fetch\"; it is the same for all cells"},
        {"overrides: {sm: 80, test: t}", "\"sm\"; it goes under where"},
        {"overrides: {test: t}", ":3:12: this override names no cells"},
        {"overrides: [make]", ":3:13: expected a mapping"},
        {"overrides: {where: {sm: 80}, env: {A: $CUDAARCH}}",
         ":3:39: $CUDAARCH is not set; did you mean $CUDAARCHS?"},
        {"include: {task: a}\noverrides: {where: {sm: 80}, env: {A: '${task}'}}",
         ":4:39: $task is not set; did you mean $HEDDLE_VAR_TASK?"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *text =
            g_strconcat("build: make\nmatrix: {cuda: [none, 12.9], sm: 80}\n", CASES[i][0], NULL);
        g_autoptr(GError) error = NULL;
        assert_null(recipe_parse(RECIPE_FILE, text, strlen(text), &error));
        assert_contains(error->message, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_compare_as_versions_do),
        cmocka_unit_test(random_bounds_agree_with_arithmetic),
        cmocka_unit_test(every_kind_of_selector_takes_ranges),
        cmocka_unit_test(a_value_that_looks_like_a_range_is_still_a_value),
        cmocka_unit_test(a_cell_with_no_toolkit_has_no_sm_and_needs_no_toolkit),
        cmocka_unit_test(rows_with_no_matrix_are_just_those_cells_and_may_bring_vars),
        cmocka_unit_test(a_tiers_cells_select_among_includes_too_and_before_the_cover),
        cmocka_unit_test(a_mistake_gets_its_place_and_a_way_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
