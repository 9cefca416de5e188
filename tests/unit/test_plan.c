#include "tests/unit/plan_support.h"

#include "matrix/model/each.h"

TEST(what_a_toolkit_does_not_offer_is_unsupported_with_the_way_out)
{
    assert_plan("matrix: {cuda: [12.0, 13.0], compiler: gcc-12, sm: [[60, 80], 120]}",
                "cuda-12.0 gcc-12 x86_64 sm_60+80 queued\n"
                "cuda-12.0 gcc-12 x86_64 sm_120 unsupported: CUDA 12.0 cannot target sm_120; the first "
                "toolkit that can is 12.8\n"
                "cuda-13.0 gcc-12 x86_64 sm_60+80 unsupported: CUDA 13.0 cannot target sm_60; the last "
                "toolkit that can is 12.9\n"
                "cuda-13.0 gcc-12 x86_64 sm_120 queued\n");
}

TEST(a_compiler_out_of_bounds_is_unsupported_even_if_it_is_not_installed)
{
    assert_plan("matrix: {cuda: 12.9, compiler: [gcc-15, clang-6, gcc-14]}",
                "cuda-12.9 gcc-15 x86_64 sm_75 unsupported: CUDA 12.9 cannot use gcc-15; the newest that it "
                "can is gcc-14\n"
                "cuda-12.9 clang-6 x86_64 sm_75 unsupported: CUDA 12.9 cannot use clang-6; the oldest that "
                "it can is clang-7\n"
                "cuda-12.9 gcc-14 x86_64 sm_75 error: gcc-14 is not installed; run `heddle toolchain install "
                "gcc-14`\n");
}

TEST(what_is_not_installed_is_an_error_that_names_the_command)
{
    assert_plan("matrix: {cuda: [12.9, 13.0, 13.2]}\nneeds: nvtx",
                "cuda-12.9 gcc-13 x86_64 sm_75 queued\n"
                "cuda-13.0 gcc-13 x86_64 sm_75 error: CUDA 13.0 lacks nvtx; run `heddle toolchain install "
                "cuda-13.0 --with nvtx`\n"
                "cuda-13.2 gcc-13 x86_64 sm_75 error: CUDA 13.2 is not installed; run `heddle toolchain "
                "install cuda-13.2`\n");

    g_autoptr(Inventory) bare = inventory_new("aarch64");
    assert_plan_on(bare, "",
                   "cuda-none gcc-11 aarch64 sm_75 error: This machine has no CUDA toolkit; run `heddle "
                   "toolchain install cuda-12.9`\n");
}

TEST(the_inventorys_own_problems_are_passed_on)
{
    g_autoptr(Inventory) inventory = plan_machine();
    g_hash_table_insert(inventory->problems, g_strdup("cuda-12.9"), g_strdup("differs from the lock"));
    g_hash_table_insert(inventory->problems, g_strdup("gcc-12/x86_64"), g_strdup("broken"));
    g_autoptr(json_t) set =
        json_pack("{s[s] ss ss}", "specs", "eigen", "cuda", "13.0", "problem", "no eigen");
    g_ptr_array_add(inventory->package_sets, package_set_from_json(set));
    assert_plan_on(inventory, "matrix: {cuda: [12.9, 13.0], compiler: [gcc-11, gcc-12]}\npackages: eigen",
                   "cuda-12.9 gcc-11 x86_64 sm_75 error: differs from the lock\n"
                   "cuda-12.9 gcc-12 x86_64 sm_75 error: differs from the lock\n"
                   "cuda-13.0 gcc-11 x86_64 sm_75 error: no eigen\n"
                   "cuda-13.0 gcc-12 x86_64 sm_75 error: broken\n");
}

TEST(the_default_compiler_gives_way_to_one_that_fits)
{
    assert_plan("matrix: {cuda: [12.0, 12.9]}\ninclude: [{cuda: 12.9, cpu: arm64}]",
                "cuda-12.0 gcc-12 x86_64 sm_75 queued\n"
                "cuda-12.9 gcc-13 x86_64 sm_75 queued\n"
                "cuda-12.9 gcc-11 aarch64 sm_75 queued\n");

    g_autoptr(Inventory) inventory = plan_machine();
    g_ptr_array_remove_range(inventory->compilers, 0, 3);
    assert_plan_on(inventory, "matrix: {cuda: 12.0}",
                   "cuda-12.0 gcc-12 x86_64 sm_75 error: gcc-12 is not installed; run `heddle toolchain "
                   "install gcc-12`\n");
}

TEST(the_default_architecture_is_the_cards_or_one_that_every_toolkit_can_target)
{
    g_autoptr(Inventory) inventory = plan_machine();
    Toolkit *newest = inventory->toolkits->pdata[2];
    g_strfreev(newest->archs);
    newest->archs = g_strsplit("86 90", " ", -1);
    assert_plan_on(inventory, "matrix: {cuda: 12.9}", "cuda-12.9 gcc-13 x86_64 sm_75 queued\n");
    assert_plan_on(inventory, "matrix: {cuda: [12.9, 13.0]}",
                   "cuda-12.9 gcc-13 x86_64 sm_86 queued\ncuda-13.0 gcc-13 x86_64 sm_86 queued\n");
    inventory->default_sm = g_strdup("90");
    assert_plan_on(inventory, "", "cuda-13.0 gcc-13 x86_64 sm_90 queued\n");
}

TEST(includes_add_or_bring_back_and_nothing_goes_missing)
{
    g_autoptr(Plan) plan =
        try_plan("matrix: {sm: [80, 90], vars: {std: [17, 20]}}\n"
                 "exclude: {std: 20}\n"
                 "include: [{sm: 90, std: 20}, {cuda: 12.9}, {cuda: 12.9, sm: 80}, {sm: 80}]\n"
                 "allow_failure: {cuda: 12.9}",
                 NULL, "", NULL);
    assert_cells(plan->cells, "cuda-13.0 gcc-13 x86_64 sm_80 std=17 queued\n"
                              "cuda-13.0 gcc-13 x86_64 sm_90 std=17 queued\n"
                              "cuda-13.0 gcc-13 x86_64 sm_90 std=20 queued\n"
                              "cuda-12.9 gcc-13 x86_64 sm_80 std=17? queued\n");
    assert_cells(plan->left_out, "cuda-13.0 gcc-13 x86_64 sm_80 std=20 queued: The recipe excludes std=20\n");
}

TEST(only_takes_any_value_of_one_axis_and_all_of_several)
{
    g_autoptr(Plan) plan =
        try_plan("matrix: {cuda: [12.9, 13.0], sm: [75, 80, 90]}", NULL, "sm=75 sm=9.0 cuda=12.9", NULL);
    assert_cells(plan->cells, "cuda-12.9 gcc-13 x86_64 sm_75 queued\ncuda-12.9 gcc-13 x86_64 sm_90 queued\n");
    assert_int_equal(plan->left_out->len, 4);
}

static void assert_no_plan(const char *tier, const char *only, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(try_plan(
        "matrix: {cuda: [12.9, 13.0], sm: [75, 80]}\nexclude: {cuda: 13.0, sm: 75}\ntiers: {quick: pairwise}",
        tier, only, &error));
    assert_int_equal(error->code, HEDDLE_ERROR_USAGE);
    assert_contains(error->message, message);
}

TEST(a_request_for_nothing_is_refused)
{
    assert_no_plan("quik", "", "no tier \"quik\"; did you mean \"quick\"?");
    assert_no_plan(NULL, "cdua=12.9", "no axis \"cdua\"; did you mean \"cuda\"?");
    assert_no_plan(NULL, "cuda=13.0 cuda=12.8", "no cuda \"12.8\"; did you mean \"12.9\"?");
    assert_no_plan(NULL, "cuda=13.0 sm=75",
                   "cuda=13.0 sm=75 selects no cell. The recipe excludes cuda=13.0 sm=75");

    g_autoptr(GError) error = NULL;
    assert_null(try_plan("matrix: {sm: 80}\nexclude: {sm: 80}", NULL, "", &error));
    assert_contains(error->message, "excludes every cell");
}

/* The values, or pairs of values, that queued cells hold. */
static guint count_held(const Plan *plan, gboolean pairs)
{
    g_autoptr(GHashTable) held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Cell, cell, plan->cells) {
        char **values = (char **)cell->axes->values->pdata;
        for (guint a = 0; cell->outcome.state == CELL_QUEUED && a < cell->axes->values->len; a++)
            for (guint b = pairs ? 0 : a; b <= a; b++)
                g_hash_table_add(held, g_strdup_printf("%u=%s %u=%s", a, values[a], b, values[b]));
    }
    return g_hash_table_size(held);
}

static void assert_tier_covers(const char *matrix, const char *tier, guint most_cells)
{
    g_autofree char *text = g_strconcat(matrix, "\ntiers: {pairs: pairwise, values: each-value}", NULL);
    g_autoptr(Plan) whole = try_plan(text, NULL, "", NULL), plan = try_plan(text, tier, "", NULL);
    gboolean pairs = g_str_equal(tier, "pairs");
    assert_int_equal(count_held(plan, pairs), count_held(whole, pairs));
    assert_in_range(plan->cells->len, 1, most_cells);
    assert_int_equal(plan->cells->len + plan->left_out->len, whole->cells->len + whole->left_out->len);
}

TEST(tiers_cover_what_can_be_built)
{
    const char *ragged = "matrix: {cuda: [12.0, 12.9, 13.0], compiler: [gcc-11, gcc-12, gcc-13, clang-14],\n"
                         "  sm: [60, 75, [80, 86], 90a, 120], vars: {std: [17, 20]}}\n"
                         "exclude: {compiler: clang-14, std: 20}";
    assert_tier_covers(ragged, "pairs", 24);
    assert_tier_covers(ragged, "values", 6);
    assert_tier_covers("matrix: {sm: [75, 80, 90]}", "pairs", 3);
    assert_tier_covers("", "pairs", 1);
    assert_tier_covers("", "values", 1);
}

TEST(a_tier_of_4096_cells_is_small)
{
    const char *large = "x-four: &four [a, b, c, d]\nmatrix: {vars: {a: *four, b: *four, c: *four, d: *four, "
                        "e: *four, f: *four}}";
    assert_tier_covers(large, "pairs", 32);
    assert_tier_covers(large, "values", 4);
}

TEST(a_tier_hides_neither_a_missing_toolkit_nor_a_value_that_works_nowhere)
{
    g_autoptr(Plan) plan =
        try_plan("matrix: {cuda: [13.0, 13.2], sm: [60, 80, 90]}\nexclude: {cuda: 13.2, sm: 60}\n"
                 "tiers: {smoke: each-value}",
                 "smoke", "", NULL);
    g_autofree char *cells = describe_cells(plan->cells);
    assert_contains(cells, "cuda-13.2 gcc-13 x86_64 sm_80 error");
    assert_contains(cells, "cuda-13.0 gcc-13 x86_64 sm_60 unsupported");
    assert_int_equal(plan->cells->len, 4);
}

TEST(an_event_picks_its_tier)
{
    g_autoptr(Recipe) recipe = recipe_of("tiers: {quick: {on: pull_request}, full: {on: [push]}}");
    assert_string_equal(plan_tier_for_event(recipe, "pull_request"), "quick");
    assert_string_equal(plan_tier_for_event(recipe, "push"), "full");
    assert_null(plan_tier_for_event(recipe, "tag"));
}

TEST(a_cell_outside_the_matrix_is_judged_alike)
{
    g_autoptr(Recipe) recipe = recipe_of("matrix: {sm: 80}");
    g_autoptr(Inventory) inventory = plan_machine();
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, AXIS_SM, "50");
    g_autoptr(Cell) cell = plan_cell(recipe, inventory, axes);
    assert_int_equal(cell->outcome.state, CELL_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_toolkit_does_not_offer_is_unsupported_with_the_way_out),
        cmocka_unit_test(a_compiler_out_of_bounds_is_unsupported_even_if_it_is_not_installed),
        cmocka_unit_test(what_is_not_installed_is_an_error_that_names_the_command),
        cmocka_unit_test(the_inventorys_own_problems_are_passed_on),
        cmocka_unit_test(the_default_compiler_gives_way_to_one_that_fits),
        cmocka_unit_test(the_default_architecture_is_the_cards_or_one_that_every_toolkit_can_target),
        cmocka_unit_test(includes_add_or_bring_back_and_nothing_goes_missing),
        cmocka_unit_test(only_takes_any_value_of_one_axis_and_all_of_several),
        cmocka_unit_test(a_request_for_nothing_is_refused),
        cmocka_unit_test(tiers_cover_what_can_be_built),
        cmocka_unit_test(a_tier_of_4096_cells_is_small),
        cmocka_unit_test(a_tier_hides_neither_a_missing_toolkit_nor_a_value_that_works_nowhere),
        cmocka_unit_test(an_event_picks_its_tier),
        cmocka_unit_test(a_cell_outside_the_matrix_is_judged_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
