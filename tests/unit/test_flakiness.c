#include "matrix/history/flakiness.h"
#include "tests/unit/unit.h"

TEST(a_pass_is_contradicted_only_by_a_failure)
{
    TestRunMatch match;
    assert_true(flakiness_contradicting_runs(TEST_PASSED, &match));
    assert_int_equal(match.state, TEST_FAILED);
    assert_false(match.or_any_flaky);
}

TEST(a_failure_is_contradicted_by_a_pass_and_by_any_flaky_run)
{
    TestRunMatch match;
    assert_true(flakiness_contradicting_runs(TEST_FAILED, &match));
    assert_int_equal(match.state, TEST_PASSED);
    assert_true(match.or_any_flaky);
}

TEST(nothing_contradicts_a_skipped_test)
{
    TestRunMatch match;
    assert_false(flakiness_contradicting_runs(TEST_SKIPPED, &match));
}

static TestResult *add_test(GPtrArray *tests, const char *name, TestState state)
{
    TestResult *test = test_result_new(STEP_TEST, name);
    test_result_add_try(test, state, 1);
    g_ptr_array_add(tests, test);
    return test;
}

TEST(a_long_list_keeps_its_failed_and_flaky_tests_and_a_short_one_its_order)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func((GDestroyNotify)test_result_free);
    const TestResult *passed = add_test(tests, "passed", TEST_PASSED);
    const TestResult *failed = add_test(tests, "failed", TEST_FAILED);
    TestResult *flaky = add_test(tests, "flaky", TEST_PASSED);
    flaky->flaky = TRUE;

    flakiness_keep_notable_tests(tests, 3);
    assert_ptr_equal(tests->pdata[0], passed);

    flakiness_keep_notable_tests(tests, 2);
    assert_int_equal(tests->len, 2);
    assert_ptr_equal(tests->pdata[0], failed);
    assert_ptr_equal(tests->pdata[1], flaky);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_is_contradicted_only_by_a_failure),
        cmocka_unit_test(a_failure_is_contradicted_by_a_pass_and_by_any_flaky_run),
        cmocka_unit_test(nothing_contradicts_a_skipped_test),
        cmocka_unit_test(a_long_list_keeps_its_failed_and_flaky_tests_and_a_short_one_its_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
