/* How a branch stands, as its badge and its support table show it. */
#include "matrix/history/branch_status.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

static BranchStatus *status_of(FakeHistory *history)
{
    g_autoptr(Timeline) timeline = fake_history_timeline(history);
    return branch_status_new(MAIN, timeline, fake_history_cells(history), TRUE);
}

TEST(a_small_tier_that_passes_does_not_hide_a_failure_of_the_last_whole_build)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "fff");
    fake_history_build(history, "2", MAIN, "ff");
    fake_history_build(history, "3", MAIN, "p-");
    fake_history_build(history, "3", NULL, "pp");
    g_autoptr(BranchStatus) status = status_of(history);
    g_clear_pointer(&history, fake_history_free);
    assert_string_equal(status->commit, "3");
    assert_int_equal(status->cells->len, 2);
    assert_int_equal(status->failed, 1);
    assert_string_equal(branch_status_commit_of(status, status->cells->pdata[1]), "2");
}

TEST(a_cell_without_a_verdict_leaves_the_branch_incomplete_unless_it_may_fail)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "pe");
    g_autoptr(BranchStatus) strict = status_of(history);
    assert_false(strict->complete);
    ((Cell *)strict->cells->pdata[1])->allow_failure = TRUE;
    g_autoptr(BranchStatus) lenient = status_of(history);
    assert_true(lenient->complete);
}

TEST(a_build_without_a_plan_counts_unless_it_only_repeats_a_verdict)
{
    assert_true(branch_status_counts_build(MAIN, &(FinishedBuild){.in_history = TRUE, .ref = MAIN}));
    assert_false(branch_status_counts_build(MAIN, &(FinishedBuild){.in_history = TRUE, .source_ref = MAIN}));
    assert_true(
        branch_status_counts_build(MAIN, &(FinishedBuild){.from_event = TRUE, .requested_ref = MAIN}));
    assert_false(branch_status_counts_build(
        MAIN, &(FinishedBuild){.from_event = TRUE, .rerun = TRUE, .requested_ref = MAIN}));
    assert_true(branch_status_counts_build(MAIN, &(FinishedBuild){.source_ref = MAIN}));
    assert_false(
        branch_status_counts_build(MAIN, &(FinishedBuild){.source_ref = MAIN, .commit_has_verdict = TRUE}));
}

TEST(a_push_that_came_late_gives_way_to_the_build_of_the_tip)
{
    g_auto(LastBuildSearch) search = {0};
    assert_true(last_build_search_add(&search, &(FinishedBuild){.commit = "1", .head = "3"}));
    assert_true(last_build_search_add(&search, &(FinishedBuild){.commit = "2", .gave_verdict = TRUE}));
    assert_false(search.gave_verdict);
    assert_false(last_build_search_add(&search, &(FinishedBuild){.commit = "3", .gave_verdict = TRUE}));
    assert_true(search.gave_verdict);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_tier_that_passes_does_not_hide_a_failure_of_the_last_whole_build),
        cmocka_unit_test(a_cell_without_a_verdict_leaves_the_branch_incomplete_unless_it_may_fail),
        cmocka_unit_test(a_build_without_a_plan_counts_unless_it_only_repeats_a_verdict),
        cmocka_unit_test(a_push_that_came_late_gives_way_to_the_build_of_the_tip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
