#include "runners/report/junit.h"
#include "runners/report/xml_report.h"
#include "tests/unit/unit.h"

static const char REPORT[] =
    "\xef\xbb\xbf<?xml version='1.0' encoding='UTF-8'?>\r\n<testsuites><testsuite>"
    "<testcase classname='app.global' name='sums/small &lt;é&gt;' time='0.25' status='run'/>"
    "<testcase name='b' time='nan'><error message='threw'><![CDATA[at b.cu:3]]></error><skipped/></testcase>"
    "<testcase name='c' classname='c' status='disabled'><system-out>Disabled</system-out></testcase>"
    "<testcase name='d'><flakyFailure/><flakyFailure/></testcase>"
    "</testsuite></testsuites>";

TEST(a_report_gives_names_states_and_durations)
{
    g_autoptr(GPtrArray) cases = junit_cases_new();
    assert_true(junit_parse("r.xml", REPORT, strlen(REPORT), NULL, cases, NULL));
    assert_int_equal(cases->len, 4);
    JunitCase **test = (JunitCase **)cases->pdata;
    assert_string_equal(test[0]->name, "app.global.sums/small <é>");
    assert_int_equal(test[0]->duration_ms, 250);
    assert_int_equal(test[1]->state, TEST_FAILED);
    assert_string_equal(test[1]->message, "threw");
    assert_contains(test[1]->detail, "at b.cu:3");
    assert_string_equal(test[2]->name, "c");
    assert_int_equal(test[2]->state, TEST_SKIPPED);
    assert_int_equal(test[3]->earlier_failures, 2);
}

TEST(an_expected_failure_is_no_failure)
{
    static const char EXPECTED[] = "<testsuite><testcase name='a'><skipped message='TEST_CASE tagged with "
                                   "!mayfail'/><failure/></testcase>"
                                   "<testcase name='b'><skipped type='pytest.xfail'/></testcase>"
                                   "<testcase name='c'><skipped type='pytest.xfail'/><error/></testcase>"
                                   "<testcase name='d'><skipped/><failure/></testcase></testsuite>";
    g_autoptr(GPtrArray) cases = junit_cases_new();
    assert_true(junit_parse("r.xml", EXPECTED, strlen(EXPECTED), NULL, cases, NULL));
    JunitCase **test = (JunitCase **)cases->pdata;
    for (int i = 0; i < 4; i++)
        assert_int_equal(test[i]->state, i < 2 ? TEST_SKIPPED : TEST_FAILED);
    assert_true(test[0]->expected_failure && test[1]->expected_failure);
}

TEST(no_part_of_a_secret_is_left_where_a_text_is_cut)
{
    char *secrets[] = {"TOKEN=s3cr3t&0123456789", NULL};
    g_autofree char *line = g_strnfill(490, 'x'), *page = g_strnfill(32 * 1024 - 10, 'x');
    g_autofree char *report = g_strdup_printf("<testsuite><testcase name='%ss3cr3t&amp;0123456789'>"
                                              "<failure message='%ss3cr3t&amp;0123456789'>"
                                              "%ss3cr3t&amp;0123456789</failure></testcase></testsuite>",
                                              line, line, page);
    g_autoptr(GPtrArray) cases = junit_cases_new();
    assert_true(junit_parse("r.xml", report, strlen(report), secrets, cases, NULL));
    const JunitCase *test = cases->pdata[0];
    assert_string_equal(test->name + strlen(line), "***");
    assert_string_equal(test->message + strlen(line), "***");
    assert_string_equal(test->detail + strlen(page), "***\n");
}

static void assert_refused(const char *text, gsize length, const char *words)
{
    g_autoptr(GPtrArray) cases = junit_cases_new();
    g_autoptr(GError) error = NULL;
    assert_false(junit_parse("r.xml", text, length, NULL, cases, &error));
    assert_contains(error->message, words);
}

TEST(a_report_that_is_cut_anywhere_says_so)
{
    for (gsize length = 0; length < strlen(REPORT); length++)
        assert_refused(REPORT, length, "cut short");
}

static void assert_repetition_refused(const char *piece, int count, const char *words)
{
    g_autoptr(GString) text = g_string_new("<testsuite>");
    for (int i = 0; i < count; i++)
        g_string_append(text, piece);
    assert_refused(text->str, text->len, words);
}

TEST(a_report_past_a_limit_or_of_another_kind_is_refused)
{
    static const char EXTERNAL[] = "<!DOCTYPE t [<!ENTITY e SYSTEM 'other.xml'>]><testsuite>&e;</testsuite>";
    assert_refused(EXTERNAL, strlen(EXTERNAL), "declares entities");
    assert_refused("\n<Site/>", strlen("\n<Site/>"), "r.xml:2: this is not JUnit XML");
    assert_repetition_refused("<testsuite>", XML_REPORT_MAX_DEPTH, "nested");
    assert_repetition_refused("<testcase/>", JUNIT_MAX_TESTS + 1, "limit of 100000 tests");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_gives_names_states_and_durations),
        cmocka_unit_test(an_expected_failure_is_no_failure),
        cmocka_unit_test(no_part_of_a_secret_is_left_where_a_text_is_cut),
        cmocka_unit_test(a_report_that_is_cut_anywhere_says_so),
        cmocka_unit_test(a_report_past_a_limit_or_of_another_kind_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
