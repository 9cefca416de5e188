#include "runners/report/ctest_log.h"
#include "runners/report/ctest_properties.h"
#include "tests/unit/unit.h"

#define ENTRY(name, output, result)                                       \
    "1/2 Testing: " name "\n1/2 Test: " name "\nOutput:\n------\n" output \
    "<end of output>\nTest time =   0.00 sec\n------\n" result "\n\"" name "\" end time: Dec 30 07:10 UTC\n"
#define FAILS "test cases: 2 | 1 passed | 1 failed\r\n"
#define MATCHES(pattern) "Test Pass Reason:\nRequired regular expression found. Regex=[" pattern "]"

static const char LOG[] = "Start testing: Dec 30 07:10 UTC\n" ENTRY("a b", FAILS, "Test Passed.")
    ENTRY("outer", ENTRY("inner", "", "Test Passed."), "Test Failed.") ENTRY("c", FAILS, MATCHES("1 failed"))
        ENTRY("d", FAILS, MATCHES("1 passed"));

static GPtrArray *read_log(gsize length)
{
    CtestLog *log = ctest_log_new(NULL);
    ctest_log_feed(LOG, length, log);
    return ctest_log_finish(log);
}

TEST(each_program_has_its_own_output_and_result)
{
    g_autoptr(GPtrArray) programs = read_log(strlen(LOG));
    assert_int_equal(programs->len, 4);
    TestProgram **program = (TestProgram **)programs->pdata;
    assert_string_equal(program[0]->name, "a b");
    assert_string_equal(program[0]->detail, "test cases: 2 | 1 passed | 1 failed\n");
    assert_true(program[0]->passed && !program[0]->meant_to_fail);
    assert_false(program[1]->passed);
    assert_true(program[2]->passed && program[2]->meant_to_fail);
    assert_true(program[3]->passed && !program[3]->meant_to_fail);
}

TEST(a_log_that_is_cut_short_gives_the_programs_that_had_ended)
{
    guint most = 0;
    for (gsize length = 0; length < strlen(LOG); length++) {
        g_autoptr(GPtrArray) programs = read_log(length);
        assert_in_range(programs->len, most, most + 1);
        most = programs->len;
    }
}

TEST(will_fail_is_found_however_cmake_quotes_it)
{
    static const char SCRIPT[] =
        "set_tests_properties([=[a] b]=] PROPERTIES  WILL_FAIL \"TRUE\" _BACKTRACE_TRIPLES \"x;(\")\n"
        "set_tests_properties( c \"d \\\"e\" PROPERTIES WORKING_DIRECTORY /src WILL_FAIL on)\n"
        "set_tests_properties(c PROPERTIES WILL_FAIL \"OFF\")\n"
        "set_tests_properties(f PROPERTIES LABELS \"WILL_FAIL 1\")\n";
    for (gsize length = 0; length <= strlen(SCRIPT); length++) {
        g_autofree char *start = g_strndup(SCRIPT, length);
        g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        ctest_properties_find_will_fail(start, names);
        assert_false(g_hash_table_contains(names, "f"));
        if (length < strlen(SCRIPT))
            continue;
        assert_int_equal(g_hash_table_size(names), 2);
        assert_true(g_hash_table_contains(names, "a] b") && g_hash_table_contains(names, "d \"e"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_program_has_its_own_output_and_result),
        cmocka_unit_test(a_log_that_is_cut_short_gives_the_programs_that_had_ended),
        cmocka_unit_test(will_fail_is_found_however_cmake_quotes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
