#include "matrix/model/each.h"
#include "matrix/triage/test_output_scan.h"
#include "tests/unit/unit.h"

/* "failed 1/2/3 a=passed", with the counts of passed, failed and skipped cases, and the named cases. A star
 * marks a case that was retried. */
static char *describe(const char *output, const TriageRules *rules)
{
    g_autoptr(TestOutputScan) scan = test_output_scan_new(NULL, NULL, rules, 1);
    test_output_scan_feed(scan, output, strlen(output));
    const RunnerResults *results = test_output_scan_finish(scan)->runners;
    GString *text = g_string_new(results->cut_short                              ? "cut-short"
                                 : results->failure.text                         ? "failed"
                                 : results->retries                              ? "retried"
                                 : results->cases_run + results->programs_passed ? "ran"
                                 : results->summary.text                         ? "none-ran"
                                                                                 : "silent");
    g_string_append_printf(text, " %d/%d/%d", (int)results->counts.passed, (int)results->counts.failed,
                           (int)results->counts.skipped);
    EACH (const RunnerCase, test, results->cases)
        g_string_append_printf(text, " %s=%s%s", test->name, TEST_STATE_NAMES[test->state],
                               test->earlier_failures ? "*" : "");
    return g_string_free(text, FALSE);
}

static char *read_sample(const char *name)
{
    g_autofree char *path = g_strconcat("tests/runner_logs/", name, ".log", NULL);
    char *text;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static void assert_reads_as(const char *output, const char *expected)
{
    g_autofree char *found = describe(output, NULL);
    if (!g_str_equal(found, expected))
        fail_msg("read as \"%s\", not as \"%s\":\n%s", found, expected, output);
}

static const struct {
    const char *name, *expected;
} SAMPLES[] = {
    {"googletest-fails", "failed 1/1/1 Good.Adds=passed Bad.Sums=failed Off.Skips=skipped"},
    {"googletest-brief", "failed 1/1/0"},
    {"googletest-skips", "none-ran 0/0/1 Off.Skips=skipped"},
    {"googletest-death", "ran 1/0/0 Death.Dies=passed"},
    {"googletest-nested", "ran 3/0/0 Outer.Runs=passed Brief.Runs=passed Crash.Runs=passed"},
    {"googletest-exits", "cut-short 0/0/0 Good.Adds=passed"},
    {"googletest-setup", "failed 0/0/1 Setup.Never=skipped"},
    {"googletest-parameters", "failed 1/1/0 All/Sized.Odd/0=passed All/Sized.Odd/1=failed"},
    {"catch2-fails", "failed 1/1/2"},
    {"catch2-expected", "ran 0/0/2"},
    {"catch2-passes", "ran 1/0/0"},
    {"catch2-compact", "failed 0/1/0"},
    {"catch2-compact-expected", "ran 1/0/0"},
    {"catch3-fails", "failed 1/1/3"},
    {"catch3-expected", "ran 0/0/2"},
    {"catch3-passes", "ran 1/0/0"},
    {"catch3-compact", "failed 1/1/0"},
    {"catch3-skips", "none-ran 0/0/1"},
    {"doctest-fails", "failed 3/1/1"},
    {"doctest-expected", "ran 3/0/2"},
    {"doctest-skips", "none-ran 0/0/5"},
    {"pytest-fails",
     "failed 1/1/1 test_p.test_good=passed test_p.TestSum.test_bad[a b]=failed test_p.test_off=skipped"},
    {"pytest-silent", "failed 0/0/0"},
    {"pytest-expected", "ran 0/0/1"},
    {"pytest-skips", "none-ran 0/0/1"},
    {"pytest-nested", "ran 1/0/0 test_p.test_outer=passed"},
    {"pytest-rerun", "retried 1/0/0 test_p.test_flake=passed*"},
    {"pytest-rerun-quiet", "retried 1/0/0"},
    {"pytest-last-failed", "retried 1/0/0 test_p.test_flake=passed*"},
    {"unittest-fails",
     "failed 1/1/1 u.Good.test_adds=passed u.Bad.test_sums=failed u.Off.test_skips=skipped"},
    {"unittest-subtests", "failed 1/2/0 u.Good.test_adds=passed u.Sub.test_each=failed"},
    {"unittest-skips", "none-ran 0/0/1"},
    {"unittest-expected", "ran 0/0/1"},
    {"unittest-skips-class", "ran 1/0/1"},
    {"unittest-nested", "ran 1/0/0 u.Outer.test_runs=passed"},
    {"unittest-none", "none-ran 0/0/0"},
};

TEST(the_output_of_the_real_runners_is_understood)
{
    for (gsize i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autofree char *output = read_sample(SAMPLES[i].name);
        assert_reads_as(output, SAMPLES[i].expected);
    }
}

static gboolean sample_fails(gsize sample)
{
    return g_str_has_prefix(SAMPLES[sample].expected, "failed") ||
           g_str_has_prefix(SAMPLES[sample].expected, "cut");
}

TEST(of_two_runs_in_a_row_neither_hides_or_invents_a_failure)
{
    for (gsize i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autofree char *first = read_sample(SAMPLES[i].name);
        for (gsize j = 0; j < G_N_ELEMENTS(SAMPLES); j++) {
            g_autofree char *second = read_sample(SAMPLES[j].name);
            g_autofree char *both = g_strconcat(first, second, NULL);
            g_autofree char *found = describe(both, NULL);
            if ((*found == 'f' || *found == 'c') != (sample_fails(i) || sample_fails(j)))
                fail_msg("%s and then %s read as \"%s\"", SAMPLES[i].name, SAMPLES[j].name, found);
        }
    }
}

#define CTEST_START "Test project /src/build\n    Start 1: a\n"
#define CTEST_PASSED "1/1 Test #1: a ......   Passed    0.02 sec\n"
#define CTEST_FAILED "1/1 Test #1: a ......***Failed    0.02 sec\n"
#define CTEST_GOOD_END "\n100% tests passed, 0 tests failed out of 1\n"
#define CTEST_BAD_END "\n0% tests passed, 1 tests failed out of 1\n"
#define GOOGLETEST_START "[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.b\n"
#define GOOGLETEST_END "[==========] 1 test from 1 test suite ran. (0 ms total)\n"
#define GOOGLETEST_GOOD "[       OK ] A.b (0 ms)\n" GOOGLETEST_END "[  PASSED  ] 1 test.\n"
#define GOOGLETEST_BAD \
    "[  FAILED  ] A.b (0 ms)\n" GOOGLETEST_END "[  PASSED  ] 0 tests.\n[  FAILED  ] 1 test, listed below:\n"

TEST(what_a_passing_test_prints_does_not_count)
{
    static const char *const OUTER[][3] = {
        {GOOGLETEST_START, GOOGLETEST_GOOD, "ran 1/0/0 A.b=passed"},
        {CTEST_START, CTEST_PASSED CTEST_GOOD_END, "ran 1/0/0 a=passed"},
        {"=== test session starts ===\n", "=== 1 passed in 0.1s ===\n", "ran 1/0/0"},
        {"Start testing: Dec 30 07:10 UTC\n", "End testing: Dec 30 07:10 UTC\n", "silent 0/0/0"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autofree char *inner = read_sample(SAMPLES[i].name);
        for (gsize outer = 0; outer < G_N_ELEMENTS(OUTER); outer++) {
            g_autofree char *output = g_strconcat(OUTER[outer][0], inner, OUTER[outer][1], NULL);
            assert_reads_as(output, OUTER[outer][2]);
        }
    }
}

TEST(a_quotation_does_not_count)
{
    g_autoptr(GRegex) line_start = g_regex_new("^", G_REGEX_MULTILINE, 0, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(SAMPLES); i++) {
        g_autofree char *log = read_sample(SAMPLES[i].name);
        g_autofree char *quoted = g_regex_replace_literal(line_start, log, -1, 0, "> ", 0, NULL);
        assert_reads_as(quoted, "silent 0/0/0");
    }
    assert_reads_as("[  FAILED  ] A.b (0 ms)\nFAILED (failures=1)\n3 failed\n", "silent 0/0/0");
}

TEST(ctest_retries_and_failures_are_seen)
{
    assert_reads_as(CTEST_START CTEST_FAILED CTEST_BAD_END, "failed 0/1/0 a=failed");
    assert_reads_as(CTEST_START CTEST_FAILED CTEST_PASSED CTEST_GOOD_END, "retried 1/0/0 a=passed*");
    assert_reads_as(CTEST_START CTEST_FAILED CTEST_BAD_END CTEST_START CTEST_PASSED CTEST_GOOD_END,
                    "retried 1/0/0 a=passed* a=passed");
    assert_reads_as(CTEST_START CTEST_FAILED CTEST_BAD_END
                    "Test project /src/other\n" CTEST_PASSED CTEST_GOOD_END,
                    "failed 1/1/0 a=failed a=passed");
    assert_reads_as(CTEST_START "1/1 Test #1: a ...***Skipped   0.02 sec\n" CTEST_GOOD_END,
                    "none-ran 0/0/1 a=skipped");
}

TEST(the_failure_of_one_rank_is_not_lost_among_the_others)
{
    g_autofree char *first = describe(GOOGLETEST_START GOOGLETEST_START GOOGLETEST_BAD GOOGLETEST_GOOD, NULL);
    assert_contains(first, "failed 1/1/0");
    g_autofree char *none = describe(GOOGLETEST_START GOOGLETEST_START GOOGLETEST_GOOD GOOGLETEST_GOOD, NULL);
    assert_contains(none, "ran 2/0/0");
}

TEST(a_failure_that_the_recipe_ignores_or_a_tool_expects_does_not_count)
{
    g_autoptr(TriageRules) rules = triage_rules_new();
    assert_true(triage_rules_ignore(rules, "1 test, listed", NULL));
    g_autofree char *ignored = describe(GOOGLETEST_START GOOGLETEST_BAD, rules);
    assert_string_equal(ignored, "ran 0/1/0");
    assert_reads_as(GOOGLETEST_START GOOGLETEST_BAD "1/1 a EXPECTEDFAIL 0.01s\nOk: 1\n", "ran 1/0/0");
}

TEST(meson_fails_by_its_counts)
{
    assert_reads_as("Ok:    1   \nExpected Fail:  2   \nFail:   0   \nTimeout:   0   \n", "ran 1/0/0");
    assert_reads_as("Ok:    1   \nFail:   1   \nUnexpected Pass:  1   \nTimeout:   10  \n", "failed 1/12/0");
    assert_reads_as("Ok:    0   \nExpected Fail:  2   \n", "ran 0/0/0");
    assert_reads_as("Timeout: 30\n", "silent 0/0/0");
    assert_reads_as("Ok:    1\nTimeout: 30\n", "ran 1/0/0");
}

TEST(a_run_with_no_test_counts_only_if_no_other_has_one)
{
    assert_reads_as("[  PASSED  ] 0 tests.\n[  SKIPPED ] 2 tests, listed below:\n", "none-ran 0/0/2");
    assert_reads_as("test result: ok. 0 passed; 0 failed; 2 ignored\n", "none-ran 0/0/2");
    assert_reads_as("test result: ok. 4 passed; 0 failed\ntest result: ok. 0 passed; 0 failed\n",
                    "ran 4/0/0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_output_of_the_real_runners_is_understood),
        cmocka_unit_test(of_two_runs_in_a_row_neither_hides_or_invents_a_failure),
        cmocka_unit_test(what_a_passing_test_prints_does_not_count),
        cmocka_unit_test(a_quotation_does_not_count),
        cmocka_unit_test(ctest_retries_and_failures_are_seen),
        cmocka_unit_test(the_failure_of_one_rank_is_not_lost_among_the_others),
        cmocka_unit_test(a_failure_that_the_recipe_ignores_or_a_tool_expects_does_not_count),
        cmocka_unit_test(meson_fails_by_its_counts),
        cmocka_unit_test(a_run_with_no_test_counts_only_if_no_other_has_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
