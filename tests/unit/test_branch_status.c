/* How a branch stands, as its badge and its support table show it. */
#include "matrix/history/branch_status.h"
#include "tests/unit/history_support.h"
#include "tests/unit/unit.h"

#define TIP_BUILD 100

static BranchStatus *status_with(FakeHistory *history, const BuildSummary *tip_build)
{
    g_autoptr(Timeline) timeline = fake_history_timeline(history);
    return branch_status_new(MAIN, timeline, fake_history_cells(history), tip_build);
}

static BranchStatus *status_of(FakeHistory *history)
{
    return status_with(history, &(BuildSummary){.id = TIP_BUILD, .state = BUILD_PASSED});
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
    assert_int_equal(status->state, BUILD_FAILED);
    assert_int_equal(status->deciding_build, ((Cell *)status->cells->pdata[1])->build);
    assert_false(branch_status_is_earlier(status, status->cells->pdata[0]));
    assert_true(branch_status_is_earlier(status, status->cells->pdata[1]));
}

TEST(a_tip_that_ended_in_an_error_outdates_the_cells_of_earlier_commits)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "pp");
    g_autoptr(BranchStatus) status =
        status_with(history, &(BuildSummary){.id = TIP_BUILD, .state = BUILD_ERROR, .commit = "2"});
    assert_int_equal(status->state, BUILD_ERROR);
    assert_int_equal(status->deciding_build, TIP_BUILD);
    assert_string_equal(status->tip, "2");
    assert_true(branch_status_is_earlier(status, status->cells->pdata[0]));
}

TEST(a_tip_that_carries_a_verdict_has_the_cells_as_its_own)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "pf");
    g_autoptr(BranchStatus) status = status_with(
        history, &(BuildSummary){.id = TIP_BUILD, .state = BUILD_FAILED, .commit = "2", .carried = TRUE});
    assert_int_equal(status->state, BUILD_FAILED);
    assert_string_equal(status->tip, "2");
    assert_string_equal(status->commit, "1");
    assert_false(branch_status_is_earlier(status, status->cells->pdata[0]));
}

TEST(a_tip_that_failed_outside_its_cells_fails_the_branch)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "pp");
    g_autoptr(BranchStatus) status =
        status_with(history, &(BuildSummary){.id = TIP_BUILD, .state = BUILD_FAILED, .commit = "1"});
    assert_int_equal(status->state, BUILD_FAILED);
    assert_int_equal(status->failed, 0);
}

TEST(a_cancelled_build_takes_nothing_from_an_earlier_build_of_its_commit)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "pp");
    fake_history_build(history, "1", MAIN, "pc");
    g_autoptr(BranchStatus) repeated = status_of(history);
    assert_int_equal(repeated->state, BUILD_PASSED);
    fake_history_build(history, "2", MAIN, "pc");
    g_autoptr(BranchStatus) unfinished = status_of(history);
    assert_int_equal(unfinished->state, BUILD_CANCELLED);
}

TEST(only_the_refs_own_builds_that_ran_to_their_end_may_decide)
{
    assert_true(branch_status_may_decide(MAIN, &(BuildSummary){.ref_name = "main", .state = BUILD_ERROR}));
    assert_false(branch_status_may_decide(MAIN, &(BuildSummary){.ref_name = "v1", .state = BUILD_FAILED}));
    assert_false(branch_status_may_decide(MAIN, &(BuildSummary){.ref_name = "main", .state = BUILD_RUNNING}));
    assert_false(
        branch_status_may_decide(MAIN, &(BuildSummary){.ref_name = "main", .state = BUILD_CANCELLED}));
}

TEST(a_cell_without_a_verdict_leaves_the_branch_incomplete_unless_it_may_fail)
{
    g_autoptr(FakeHistory) history = fake_history_new(9);
    fake_history_build(history, "1", MAIN, "pe");
    g_autoptr(BranchStatus) strict = status_of(history);
    assert_int_equal(strict->state, BUILD_ERROR);
    ((Cell *)strict->cells->pdata[1])->allow_failure = TRUE;
    g_autoptr(BranchStatus) lenient = status_of(history);
    assert_int_equal(lenient->state, BUILD_PASSED);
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
    g_auto(TipSearch) search = {0};
    assert_true(tip_search_add(&search, &(FinishedBuild){.commit = "1", .head = "3"}));
    assert_true(tip_search_add(&search, &(FinishedBuild){.commit = "2"}));
    assert_string_equal(search.commit, "1");
    assert_false(tip_search_add(&search, &(FinishedBuild){.commit = "3"}));
    assert_string_equal(search.commit, "3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_tier_that_passes_does_not_hide_a_failure_of_the_last_whole_build),
        cmocka_unit_test(a_tip_that_ended_in_an_error_outdates_the_cells_of_earlier_commits),
        cmocka_unit_test(a_tip_that_carries_a_verdict_has_the_cells_as_its_own),
        cmocka_unit_test(a_tip_that_failed_outside_its_cells_fails_the_branch),
        cmocka_unit_test(a_cancelled_build_takes_nothing_from_an_earlier_build_of_its_commit),
        cmocka_unit_test(only_the_refs_own_builds_that_ran_to_their_end_may_decide),
        cmocka_unit_test(a_cell_without_a_verdict_leaves_the_branch_incomplete_unless_it_may_fail),
        cmocka_unit_test(a_build_without_a_plan_counts_unless_it_only_repeats_a_verdict),
        cmocka_unit_test(a_push_that_came_late_gives_way_to_the_build_of_the_tip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
