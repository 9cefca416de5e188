/* Each test's window of runs, and packed lists of tests. */
#include "daemon/store/test_history.h"
#include "runners/job/packed_tests.h"
#include "tests/unit/store_support.h"
#include "tests/unit/unit.h"

#define OFTEN 0
#define SELDOM (TESTS_PER_BLOCK - 1)

static int begin(void **state)
{
    return temporary_store_open(state, 1);
}

TEST(the_window_counts_the_runs_of_each_test_and_not_those_of_its_block)
{
    g_autoptr(Transaction) transaction = transaction_write(*state);
    TestSet both = {1, 1, test_bit(OFTEN) | test_bit(SELDOM)}, often = {1, 1, test_bit(OFTEN)};
    NewTestRun runs[TESTS_PER_BLOCK] = {0};
    for (int i = 0; i <= TESTS_WINDOW; i++) {
        runs[OFTEN] = runs[SELDOM] = (NewTestRun){NULL, 2, i ? TEST_PASSED : TEST_FAILED, i == 0};
        test_runs_save(transaction, &(TestRunKey){1, "inputs"}, i % 100 ? &often : &both, runs);
    }
    TestTotals totals[TESTS_PER_BLOCK] = {0};
    test_history_sum_up(transaction, &both, NULL, totals);
    EarlierRuns earlier[TESTS_PER_BLOCK] = {0};
    test_history_find_earlier(transaction, &(TestRunKey){2, "inputs"}, &both, earlier);
    assert_true(transaction_finish(transaction, NULL));

    assert_int_equal(totals[OFTEN].runs, TESTS_WINDOW);
    assert_int_equal(totals[OFTEN].failed + totals[OFTEN].flaky, 0);
    assert_int_equal(totals[SELDOM].runs, 11);
    assert_int_equal(totals[SELDOM].total_ms, 22);
    assert_int_equal(totals[SELDOM].failed + totals[SELDOM].flaky, 2);
    assert_false(earlier[OFTEN].was_flaky || earlier[OFTEN].failed_with_same_inputs);
    assert_true(earlier[SELDOM].was_flaky && earlier[SELDOM].failed_with_same_inputs);
}

static void add_and_pack(JobResult *result, const char *step)
{
    for (int i = 0; i <= TESTS_LISTED; i++) {
        TestResult *test = test_result_new(step, "sum");
        test_result_add_try(test, TEST_FAILED, i)->message = g_strdup("with pass\"word");
        g_ptr_array_add(result->outcome.tests, test);
    }
    packed_tests_pack(result);
    assert_int_equal(result->outcome.tests->len, 0);
}

TEST(packed_tests_keep_their_order_through_a_second_job_and_are_masked)
{
    g_auto(JobResult) built, tested;
    job_result_from_json(&built, NULL);
    add_and_pack(&built, STEP_TEST);
    g_autoptr(json_t) first = job_result_to_json(&built);
    job_result_from_json(&tested, first);
    add_and_pack(&tested, STEP_GPU_TEST);
    g_autoptr(json_t) second = job_result_to_json(&tested);
    packed_tests_mask_answer((char *[]){"KEY=pass\"word", NULL}, second);

    const json_t *parts = json_object_get(second, "packed_tests");
    int count = 0;
    for (size_t part = 0; part < json_array_size(parts); part++) {
        g_autoptr(GPtrArray) tests = packed_tests_unpack(json_array_get(parts, part), NULL);
        for (guint i = 0; i < tests->len; i++, count++) {
            const TestResult *test = tests->pdata[i];
            assert_string_equal(test->step, count <= TESTS_LISTED ? STEP_TEST : STEP_GPU_TEST);
            assert_int_equal(test_result_last_try(test)->duration_ms, count % (TESTS_LISTED + 1));
            assert_string_equal(test_result_last_try(test)->message, "with ***");
        }
    }
    assert_int_equal(count, 2 * (TESTS_LISTED + 1));
    g_autoptr(json_t) damaged = json_string("AAAA");
    assert_null(packed_tests_unpack(damaged, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_window_counts_the_runs_of_each_test_and_not_those_of_its_block,
                                        begin, temporary_store_remove),
        cmocka_unit_test(packed_tests_keep_their_order_through_a_second_job_and_are_masked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
