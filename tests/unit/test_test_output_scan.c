#include "matrix/triage/test_output_scan.h"
#include "tests/unit/unit.h"

TEST(a_pattern_that_backtracks_without_end_is_given_up)
{
    static const char LINE[] = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\xff!\n";
    g_autoptr(TestOutputScan) scan = test_output_scan_new(NULL, "^(a|aa)+$", NULL, 1);
    test_output_scan_feed(scan, LINE, strlen(LINE));
    assert_string_equal(test_output_scan_finish(scan)->too_slow, "fail");
}

TEST(the_sanitizers_source_line_belongs_to_the_error_before_it)
{
    static const char OUTPUT[] = "========= Invalid __global__ write of size 4 bytes\n"
                                 "=========     at fill(float *, int)+0x70 in src/fill.cu:12\n"
                                 "========= Invalid __shared__ read of size 4 bytes\n"
                                 "=========     at 0x70 in /src/sum.cu:7:sum(float *)\n";
    g_autoptr(TestOutputScan) scan = test_output_scan_new(NULL, NULL, NULL, 10);
    test_output_scan_feed(scan, OUTPUT, strlen(OUTPUT));
    assert_string_equal(test_output_scan_find_location(scan, 10), "src/fill.cu:12");
    assert_string_equal(test_output_scan_find_location(scan, 12), "/src/sum.cu:7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_that_backtracks_without_end_is_given_up),
        cmocka_unit_test(the_sanitizers_source_line_belongs_to_the_error_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
