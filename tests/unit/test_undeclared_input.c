#include "matrix/triage/undeclared_input.h"
#include "tests/unit/unit.h"

static const char *LEFT_OUT[] = {
    "build/lib/libblur.so.1", "data", "data/a.bin", "other/data/a.bin", "test", "test/main.cu", "run.sh",
    "py/helper.py",           NULL};

static const char *find(const char *output)
{
    return undeclared_input_find(output, strlen(output), (GStrv)LEFT_OUT) ?: "";
}

TEST(a_file_that_a_program_did_not_find_is_named)
{
    static const char *const CASES[][2] = {
        {"ok\ncat: data/a.bin: No such file or directory\n", "data/a.bin"},
        {"FileNotFoundError: [Errno 2] No such file or directory: '/src/other/data/a.bin'",
         "other/data/a.bin"},
        {"build/t: error while loading shared libraries: libblur.so.1: cannot open shared object file",
         "build/lib/libblur.so.1"},
        {"/heddle/step: line 2: ./run.sh: No such file or directory", "run.sh"},
        {"/heddle/step: line 1: cd: data: No such file or directory", "data"},
        {"test/main.cu:12: Could not open ../data/a.bin.", "data/a.bin"},
        {"ModuleNotFoundError: No module named 'helper'", "py/helper.py"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_string_equal(find(CASES[i][0]), CASES[i][1]);
}

TEST(other_mentions_of_a_file_are_no_reason)
{
    assert_string_equal(find("wrong sum for data/a.bin"), "");
    assert_string_equal(find("test/main.cu:12: key not found"), "");
    assert_string_equal(find("the test data was not found here"), "");
    assert_string_equal(find("cat: /etc/data/a.bin: No such file or directory"), "");
    assert_string_equal(find("cat: data/b.bin: No such file or directory"), "");
    assert_null(undeclared_input_find("\0\xff not found\n\xff not found: \xfe", 27, (GStrv)LEFT_OUT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_a_program_did_not_find_is_named),
        cmocka_unit_test(other_mentions_of_a_file_are_no_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
