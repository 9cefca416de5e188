/* Where a cause is said to strike, when the cells at hand are only a part of the matrix or of the cause. */
#include "matrix/history/benchmark_changes.h"
#include "matrix/history/comparison.h"
#include "matrix/history/regression_update.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

static void assert_only_cause(const GPtrArray *causes, guint cells, const char *summary)
{
    assert_int_equal(causes->len, 1);
    const Cause *cause = causes->pdata[0];
    assert_int_equal(cause->cells->len, cells);
    assert_string_equal(cause->summary, summary);
}

static void assert_rerun(const char *before, const char *again, const char *summary)
{
    g_autoptr(GPtrArray) known = fake_cells_new(1, before), cells = fake_cells_new(2, again);
    g_autoptr(CauseIndex) index = cause_index_new(cells, (OtherCells){.known = known});
    assert_only_cause(cause_index_list(index), 1, summary);
}

TEST(a_rerun_is_located_among_the_other_cells_of_its_commit)
{
    assert_rerun("pfp", "-f-", "sm = 71");
    assert_rerun("ppp", "-f-", "sm = 71");
    assert_rerun("pff", "-f-", "sm >= 71");
    assert_rerun("fff", "-f-", "every cell");
    assert_rerun("ofp", "-f-", "sm = 71");
}

static Comparison *compare(const char *before, const char *after)
{
    g_autoptr(GPtrArray) base = fake_cells_new(1, before), head = fake_cells_new(2, after);
    return comparison_new(base, head);
}

TEST(each_share_of_a_cause_that_spread_says_where_its_own_cells_are)
{
    g_autoptr(Comparison) comparison = compare("pff", "fff");
    assert_only_cause(comparison->causes[DIFF_NEW], 1, "sm = 70");
    assert_only_cause(comparison->causes[DIFF_STILL_FAILING], 2, "sm >= 71");
    assert_int_equal(comparison->causes[DIFF_FIXED]->len, 0);
}

TEST(cells_that_a_cause_has_left_are_fixed_while_it_stays_in_others)
{
    g_autoptr(Comparison) comparison = compare("fff", "pfe");
    assert_only_cause(comparison->causes[DIFF_FIXED], 1, "sm = 70");
    assert_only_cause(comparison->causes[DIFF_STILL_FAILING], 1, "sm = 71");
    assert_int_equal(comparison->causes[DIFF_UNCONFIRMED]->len, 0);
}

TEST(a_comparison_claims_nothing_about_cells_that_a_build_lacks)
{
    g_autoptr(Comparison) narrow_head = compare("ppp", "-f-");
    assert_only_cause(narrow_head->causes[DIFF_NEW], 1, "the cells that were built (seen only with sm = 71)");
    g_autoptr(Comparison) narrow_base = compare("pe-", "ppp"), empty_base = compare("", "pp");
    assert_int_equal(narrow_base->cells_compared, 1);
    assert_int_equal(narrow_base->cells_without_base, 2);
    assert_int_equal(empty_base->cells_compared, 0);
}

static void assert_regression(const char *base_ref, const char *before, const char *after,
                              const char *summary)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", base_ref, before);
    fake_history_build(history, "2", MAIN, after);
    g_autoptr(Timeline) timeline = fake_history_timeline(history);
    BranchReplay replay = {timeline, 0, FALSE, fake_history_cells(history), NULL};
    g_autoptr(GPtrArray) episodes =
        regression_update_replay(&replay, &(FailureKey){SIGNATURE, STEP_BUILD, NULL}, NULL);
    g_autoptr(Regression) regression = regression_update_make(&replay, SIGNATURE, episodes, NULL).regression;
    assert_string_equal(regression->summary, summary);
    assert_int_equal(regression->cells->len, 1);
}

TEST(a_regression_claims_nothing_about_cells_that_its_branch_has_no_result_for)
{
    assert_regression("refs/heads/other", "ppp", "-f-", "the cells that were built (seen only with sm = 71)");
    assert_regression("refs/heads/other", "ppp", "efo",
                      "every cell that got this far (seen only with sm = 71)");
    assert_regression("refs/heads/other", "ppp", "pfp", "sm = 71");
    assert_regression(MAIN, "ppp", "-f-", "sm = 71");
}

TEST(a_change_of_figures_claims_nothing_about_cells_that_were_not_compared)
{
    g_autoptr(GPtrArray) cells = fake_cells_new(1, "-p-");
    g_autofree char *summary = NULL;
    g_autoptr(Selector) where = benchmark_changes_locate(cells, NULL, &summary);
    assert_int_equal(where->axes->len, 0);
    assert_string_equal(summary, "the cells that were compared");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rerun_is_located_among_the_other_cells_of_its_commit),
        cmocka_unit_test(each_share_of_a_cause_that_spread_says_where_its_own_cells_are),
        cmocka_unit_test(cells_that_a_cause_has_left_are_fixed_while_it_stays_in_others),
        cmocka_unit_test(a_comparison_claims_nothing_about_cells_that_a_build_lacks),
        cmocka_unit_test(a_regression_claims_nothing_about_cells_that_its_branch_has_no_result_for),
        cmocka_unit_test(a_change_of_figures_claims_nothing_about_cells_that_were_not_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
