/* A bisect from its start to its summary. */
#include "matrix/history/bisect_progress.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

static Bisect *bisect_of(const char *axis, const char *candidates)
{
    g_autoptr(GPtrArray) cells = fake_cells_new(1, "f");
    g_auto(GStrv) words = g_strsplit(candidates, " ", 0);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (GStrv word = words; *word; word++)
        g_ptr_array_add(list, *word);
    return bisect_new(cells->pdata[0], NULL, axis, list);
}

static void probe(Bisect *bisect, int candidate, char result)
{
    BisectProbe added = {.build = bisect->probes->len + 1, .candidate = candidate};
    g_array_append_val(bisect->probes, added);
    g_autoptr(GPtrArray) cells = fake_cells_new(added.build, (char[]){result, '\0'});
    bisect_mark_probe(bisect, added.build, cells);
}

TEST(the_summary_says_what_the_probes_showed)
{
    /* `results` has a letter for each candidate, as for fake_cells_new. */
    static const struct {
        const char *axis, *candidates, *results, *summary;
    } CASES[] = {
        {NULL, "a b c d", "ppff", "first fails at c, and passes at b"},
        {NULL, "a b c d", "po-f", "passes at a and fails at d; those between had to be skipped"},
        {NULL, "a b", "ef", "fails at b, and all before that had to be skipped"},
        {NULL, "a b", "ff", "now fails even at a, which once passed: the environment is the cause"},
        {NULL, "a b", "pp", "did not fail in the same way again at b; it may be flaky"},
        {AXIS_CUDA, "13.0 12.9", "pf", "last fails with CUDA 12.9, and passes with CUDA 13.0"},
        {AXIS_CUDA, "12.9 13.0", "ff", "fails even with CUDA 12.9, the farthest value that there is to try"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Bisect) bisect = bisect_of(CASES[i].axis, CASES[i].candidates);
        for (int next; (next = bisect_advance(bisect, FALSE)) >= 0;)
            probe(bisect, next, CASES[i].results[next]);
        assert_string_equal(bisect->summary, CASES[i].summary);
    }
}

TEST(a_cancelled_build_ends_the_bisect_with_the_range_so_far)
{
    g_autoptr(Bisect) bisect = bisect_of(NULL, "a b c d e");
    probe(bisect, 2, 'p');
    assert_int_equal(bisect_advance(bisect, TRUE), -1);
    assert_int_equal(bisect->state, BISECT_CANCELLED);
    g_autoptr(GPtrArray) suspects = bisect_suspects(bisect);
    assert_int_equal(suspects->len, 2);
    assert_string_equal(suspects->pdata[0], "d");
}

TEST(a_flaky_test_must_fail_twice_to_make_a_commit_bad)
{
    g_autoptr(Bisect) bisect = bisect_of(NULL, "a b c");
    g_autoptr(GPtrArray) cells = fake_cells_new(1, "f");
    TestResult *test = test_result_new(STEP_TEST, "scan");
    test_result_add_try(test, TEST_FAILED, 0);
    test->signature = g_strdup(SIGNATURE);
    test->unconfirmed = TRUE;
    g_ptr_array_add(((Cell *)cells->pdata[0])->outcome.tests, test);
    for (int build = 1; build <= 2; build++) {
        BisectProbe added = {.build = build, .candidate = 1};
        g_array_append_val(bisect->probes, added);
        assert_int_equal(bisect_mark_probe(bisect, build, cells),
                         build == 1 ? BISECT_MARK_SKIPPED : BISECT_MARK_BAD);
        assert_int_equal(bisect_candidate_to_confirm(bisect, build, cells), build == 1 ? 1 : -1);
    }
    assert_int_equal(bisect_advance(bisect, FALSE), 0);
}

TEST(a_probe_along_an_axis_changes_that_axis)
{
    g_autoptr(Bisect) bisect = bisect_of(AXIS_SM, "60 70");
    g_autoptr(Axes) axes = bisect_probe_axes(bisect, 0);
    assert_string_equal(axes_get(axes, AXIS_SM), "60");
}

TEST(a_cell_without_the_regression_s_failure_cannot_be_bisected)
{
    g_autoptr(GPtrArray) cells = fake_cells_new(1, "op");
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    assert_null(bisect_new(cells->pdata[0], &(Regression){.signature = SIGNATURE}, NULL, candidates));
    assert_null(bisect_new(cells->pdata[1], NULL, NULL, candidates));
}

TEST(an_episode_with_several_suspects_is_bisected_once_unless_it_is_muted)
{
    assert_true(bisect_is_due(&(BisectProspect){.suspects = 2}));
    assert_false(bisect_is_due(&(BisectProspect){.suspects = 1}));
    assert_false(bisect_is_due(&(BisectProspect){.suspects = 2, .muted = TRUE}));
    assert_false(bisect_is_due(&(BisectProspect){.suspects = 2, .bisected = TRUE}));
}

TEST(the_candidates_are_the_path_from_the_good_commit_to_the_bad_one)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    g_autoptr(GPtrArray) path = commit_graph_path(history->graph, "2", "5");
    assert_int_equal(path->len, 4);
    assert_string_equal(path->pdata[0], "2");
    g_autoptr(GPtrArray) none = commit_graph_path(history->graph, "5", "2");
    assert_int_equal(none->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_says_what_the_probes_showed),
        cmocka_unit_test(a_cancelled_build_ends_the_bisect_with_the_range_so_far),
        cmocka_unit_test(a_flaky_test_must_fail_twice_to_make_a_commit_bad),
        cmocka_unit_test(a_probe_along_an_axis_changes_that_axis),
        cmocka_unit_test(a_cell_without_the_regression_s_failure_cannot_be_bisected),
        cmocka_unit_test(an_episode_with_several_suspects_is_bisected_once_unless_it_is_muted),
        cmocka_unit_test(the_candidates_are_the_path_from_the_good_commit_to_the_bad_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
