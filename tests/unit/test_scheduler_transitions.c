#include "tests/unit/unit.h"

#include "daemon/scheduler/transitions.h"

TEST(cancelling_does_not_give_a_requeued_build_a_verdict)
{
    assert_int_equal(transition_on_cancel(ACTIVE_RUNNING), ACTIVE_CANCELLED);
    assert_int_equal(transition_on_cancel(ACTIVE_CANCELLED), ACTIVE_CANCELLED);
    assert_int_equal(transition_on_cancel(ACTIVE_REQUEUED), ACTIVE_REQUEUED);
}

TEST(a_build_gets_as_many_attempts_as_a_cell_and_an_interactive_build_gets_one)
{
    assert_true(transition_may_requeue(0, 3, FALSE));
    assert_true(transition_may_requeue(1, 3, FALSE));
    assert_false(transition_may_requeue(2, 3, FALSE));
    assert_false(transition_may_requeue(0, 1, FALSE));
    assert_false(transition_may_requeue(0, 3, TRUE));
}

TEST(a_job_that_the_scheduler_stopped_is_interrupted_even_with_no_answer)
{
    for (JobKind kind = JOB_FETCH; kind <= JOB_GPU_TEST; kind++) {
        assert_int_equal(transition_without_answer(kind, TRUE, TRUE), CELL_CANCELLED);
        assert_int_equal(transition_without_answer(kind, FALSE, TRUE), CELL_CANCELLED);
    }
}

TEST(a_lost_worker_never_blames_the_project)
{
    assert_int_equal(transition_without_answer(JOB_BUILD, TRUE, FALSE), CELL_CANCELLED);
    assert_int_equal(transition_without_answer(JOB_BUILD, FALSE, FALSE), CELL_CANCELLED);
    assert_int_equal(transition_without_answer(JOB_GPU_TEST, TRUE, FALSE), CELL_CANCELLED);
    assert_int_equal(transition_without_answer(JOB_GPU_TEST, FALSE, FALSE), CELL_ERROR);
    assert_int_equal(transition_without_answer(JOB_FETCH, TRUE, FALSE), CELL_ERROR);
    assert_int_equal(transition_without_answer(JOB_FETCH, FALSE, FALSE), CELL_ERROR);
}

TEST(a_pass_is_saved_whatever_else_happens)
{
    for (JobKind kind = JOB_FETCH; kind <= JOB_GPU_TEST; kind++)
        for (ActiveState build = ACTIVE_RUNNING; build <= ACTIVE_REQUEUED; build++)
            assert_int_equal(transition_after_job(kind, CELL_PASSED, build, TRUE), AFTER_JOB_SAVE_RESULT);
}

TEST(nothing_of_a_cancelled_build_runs_again)
{
    for (JobKind kind = JOB_FETCH; kind <= JOB_GPU_TEST; kind++) {
        assert_int_equal(transition_after_job(kind, CELL_CANCELLED, ACTIVE_CANCELLED, FALSE),
                         AFTER_JOB_SAVE_RESULT);
        assert_int_equal(transition_after_job(kind, CELL_FAILED, ACTIVE_CANCELLED, TRUE),
                         AFTER_JOB_SAVE_RESULT);
    }
}

TEST(an_interrupted_cell_runs_again_alone_but_an_interrupted_fetch_restarts_its_build)
{
    assert_int_equal(transition_after_job(JOB_BUILD, CELL_CANCELLED, ACTIVE_RUNNING, FALSE),
                     AFTER_JOB_RETRY_CELL);
    assert_int_equal(transition_after_job(JOB_FETCH, CELL_CANCELLED, ACTIVE_RUNNING, FALSE),
                     AFTER_JOB_REQUEUE_BUILD);
}

TEST(a_requeued_build_keeps_its_finished_cells_and_starts_no_others)
{
    assert_int_equal(transition_after_job(JOB_BUILD, CELL_FAILED, ACTIVE_REQUEUED, FALSE),
                     AFTER_JOB_SAVE_RESULT);
    assert_int_equal(transition_after_job(JOB_BUILD, CELL_CANCELLED, ACTIVE_REQUEUED, FALSE),
                     AFTER_JOB_REQUEUE_BUILD);
}

TEST(a_failure_on_a_full_disk_is_not_saved)
{
    for (JobKind kind = JOB_FETCH; kind <= JOB_GPU_TEST; kind++) {
        assert_int_equal(transition_after_job(kind, CELL_FAILED, ACTIVE_RUNNING, TRUE),
                         AFTER_JOB_WAIT_FOR_DISK);
        assert_int_equal(transition_after_job(kind, CELL_ERROR, ACTIVE_RUNNING, TRUE),
                         AFTER_JOB_WAIT_FOR_DISK);
        assert_int_equal(transition_after_job(kind, CELL_FAILED, ACTIVE_RUNNING, FALSE),
                         AFTER_JOB_SAVE_RESULT);
    }
}

TEST(gpu_tests_move_to_other_cards_after_one_fault_but_not_after_two)
{
    assert_int_equal(transition_after_gpu_job(TRUE, 1, FALSE), AFTER_GPU_JOB_WAIT_AGAIN);
    assert_int_equal(transition_after_gpu_job(TRUE, 2, FALSE), AFTER_GPU_JOB_FINISH);
}

TEST(a_stopped_cell_keeps_a_final_gpu_result_and_waits_for_no_card)
{
    assert_int_equal(transition_after_gpu_job(FALSE, 0, TRUE), AFTER_GPU_JOB_FINISH);
    assert_int_equal(transition_after_gpu_job(TRUE, 0, TRUE), AFTER_GPU_JOB_CANCEL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cancelling_does_not_give_a_requeued_build_a_verdict),
        cmocka_unit_test(a_build_gets_as_many_attempts_as_a_cell_and_an_interactive_build_gets_one),
        cmocka_unit_test(a_job_that_the_scheduler_stopped_is_interrupted_even_with_no_answer),
        cmocka_unit_test(a_lost_worker_never_blames_the_project),
        cmocka_unit_test(a_pass_is_saved_whatever_else_happens),
        cmocka_unit_test(nothing_of_a_cancelled_build_runs_again),
        cmocka_unit_test(an_interrupted_cell_runs_again_alone_but_an_interrupted_fetch_restarts_its_build),
        cmocka_unit_test(a_requeued_build_keeps_its_finished_cells_and_starts_no_others),
        cmocka_unit_test(a_failure_on_a_full_disk_is_not_saved),
        cmocka_unit_test(gpu_tests_move_to_other_cards_after_one_fault_but_not_after_two),
        cmocka_unit_test(a_stopped_cell_keeps_a_final_gpu_result_and_waits_for_no_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
