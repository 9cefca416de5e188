#include "matrix/triage/test_output_scan.h"
#include "tests/unit/unit.h"

static gboolean says_nothing_ran(const char *output)
{
    g_autoptr(TestOutputScan) scan = test_output_scan_new(NULL, NULL, 1);
    test_output_scan_feed(scan, output, strlen(output));
    return test_output_scan_finish(scan)->no_tests.text != NULL;
}

TEST(a_runner_that_ran_nothing_is_noticed_unless_another_ran_something)
{
    assert_true(says_nothing_ran("[  PASSED  ] 0 tests.\n[  SKIPPED ] 2 tests, listed below:\n"));
    assert_true(says_nothing_ran("===== 3 skipped, 1 warning in 0.02s =====\n"));
    assert_true(says_nothing_ran("test cases: 2 | 2 skipped\n"));
    assert_true(says_nothing_ran("test result: ok. 0 passed; 0 failed; 2 ignored\n"));
    assert_false(
        says_nothing_ran("test result: ok. 4 passed; 0 failed\ntest result: ok. 0 passed; 0 failed\n"));
    assert_false(says_nothing_ran("1 passed, 3 skipped in 0.02s\n"));
    assert_false(
        says_nothing_ran("1/2 Test #1: a ...   Passed    0.01 sec\nThe following tests did not run:\n"));
    assert_false(says_nothing_ran("all done\n"));
}

TEST(a_pattern_that_backtracks_without_end_is_given_up)
{
    static const char LINE[] = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\xff!\n";
    g_autoptr(TestOutputScan) scan = test_output_scan_new(NULL, "^(a|aa)+$", 1);
    test_output_scan_feed(scan, LINE, strlen(LINE));
    assert_string_equal(test_output_scan_finish(scan)->too_slow, "fail");
}

TEST(the_sanitizers_source_line_belongs_to_the_error_before_it)
{
    static const char OUTPUT[] = "========= Invalid __global__ write of size 4 bytes\n"
                                 "=========     at fill(float *, int)+0x70 in src/fill.cu:12\n"
                                 "========= Invalid __shared__ read of size 4 bytes\n"
                                 "=========     at 0x70 in /src/sum.cu:7:sum(float *)\n";
    g_autoptr(TestOutputScan) scan = test_output_scan_new(NULL, NULL, 10);
    test_output_scan_feed(scan, OUTPUT, strlen(OUTPUT));
    assert_string_equal(test_output_scan_find_location(scan, 10), "src/fill.cu:12");
    assert_string_equal(test_output_scan_find_location(scan, 12), "/src/sum.cu:7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_runner_that_ran_nothing_is_noticed_unless_another_ran_something),
        cmocka_unit_test(a_pattern_that_backtracks_without_end_is_given_up),
        cmocka_unit_test(the_sanitizers_source_line_belongs_to_the_error_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
