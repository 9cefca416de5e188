/* Whose build a build is, and what it is compared with. */
#include "matrix/history/build_position.h"
#include "matrix/history/comparison.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

static void assert_ref(char *taken, const char *expected)
{
    g_autofree char *ref = taken;
    assert_string_equal(ref ? ref : "none", expected);
}

TEST(a_branch_or_tag_is_credited_only_with_a_commit_that_it_reaches)
{
    assert_ref(build_position_credit("main", TRUE), MAIN);
    assert_ref(build_position_credit("main", FALSE), "none");
    assert_ref(build_position_credit("refs/tags/v1", TRUE), "refs/tags/v1");
    assert_ref(build_position_credit("refs/tags/v1", FALSE), "none");
    assert_ref(build_position_credit("refs/pull/7/head", FALSE), "refs/pull/7/head");
}

TEST(only_a_tier_that_covers_the_full_matrix_is_whole)
{
    static const char TEXT[] = "build: make\ntiers: {quick: {cover: pairwise}, nightly: {cover: full}}\n";
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, TEXT, strlen(TEXT), NULL);
    assert_non_null(recipe);
    assert_true(build_position_tier_is_whole(NULL, NULL));
    assert_true(build_position_tier_is_whole(recipe, "nightly"));
    assert_false(build_position_tier_is_whole(recipe, "quick"));
    assert_false(build_position_tier_is_whole(NULL, "nightly"));
}

TEST(a_rerun_speaks_for_its_branch_only_at_the_tip)
{
    static const struct {
        const char *tip;
        BuildRecord latest;
        gboolean keeps_ref, stays_rerun;
    } CASES[] = {
        {"2", {.commit = "2", .result_summary_id = 1}, TRUE, TRUE},
        {"3", {.commit = "3", .result_summary_id = 1}, FALSE, TRUE},
        {"1", {.commit = "2"}, TRUE, FALSE}, /* the build that it repeats gave no verdict */
        {"1", {.commit = "3"}, FALSE, TRUE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        BuildRecord rerun = {.commit = "2", .ref = g_strdup(MAIN), .rerun = TRUE};
        build_position_place_rerun(&rerun, &CASES[i].latest, CASES[i].tip);
        assert_int_equal(rerun.rerun, CASES[i].stays_rerun);
        assert_ref(rerun.ref, CASES[i].keeps_ref ? MAIN : "none");
    }
}

TEST(the_base_is_on_the_requested_branch_or_else_on_any_for_a_branch_and_the_default_for_the_rest)
{
    static const char TRUNK[] = "refs/heads/trunk";
    assert_ref(build_position_base_ref("release", "refs/heads/topic", TRUNK), "refs/heads/release");
    assert_ref(build_position_base_ref(NULL, "refs/heads/topic", TRUNK), "none");
    assert_ref(build_position_base_ref(NULL, "refs/pull/7/head", TRUNK), TRUNK);
    assert_ref(build_position_base_ref(NULL, NULL, TRUNK), TRUNK);
}

TEST(the_base_is_every_build_of_the_nearest_built_ancestor)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "ppp");
    fake_history_build(history, "2", MAIN, "fff");
    fake_history_build(history, "2", MAIN, "pe-");
    fake_history_build(history, "3", NULL, "ppp");
    g_autoptr(GPtrArray) base = timeline_find_base(history->graph, history->records, MAIN, "4", 5);
    g_autoptr(GPtrArray) cells = comparison_merge_cells(base, fake_history_cells(history));
    assert_int_equal(cells->len, 3);
    for (guint i = 0; i < cells->len; i++)
        assert_int_equal(((Cell *)cells->pdata[i])->build, i == 0 ? 3 : 2);
}

TEST(the_earlier_cell_is_the_last_that_got_past_the_failure)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "pp");
    fake_history_build(history, "2", MAIN, "po");
    fake_history_build(history, "3", MAIN, "pf");
    g_autoptr(Timeline) timeline = fake_history_timeline(history);
    const Cell *failed = ((GPtrArray *)history->cells->pdata[2])->pdata[1];
    assert_int_equal(comparison_find_earlier(timeline, fake_history_cells(history), failed)->id, 11);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_branch_or_tag_is_credited_only_with_a_commit_that_it_reaches),
        cmocka_unit_test(only_a_tier_that_covers_the_full_matrix_is_whole),
        cmocka_unit_test(a_rerun_speaks_for_its_branch_only_at_the_tip),
        cmocka_unit_test(
            the_base_is_on_the_requested_branch_or_else_on_any_for_a_branch_and_the_default_for_the_rest),
        cmocka_unit_test(the_base_is_every_build_of_the_nearest_built_ancestor),
        cmocka_unit_test(the_earlier_cell_is_the_last_that_got_past_the_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
