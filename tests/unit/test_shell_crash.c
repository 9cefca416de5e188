/* Real bash runs each script, since the line that it names is often not the command's. */
#include "matrix/triage/shell_crash.h"
#include "tests/unit/unit.h"

#include "runners/system/fs.h"

#include <unistd.h>

/* Each script puts a statement in the place of the @. */
static const char *const BLOCKS[] = {
    "@\n",
    "for test in a; do\n  echo ./crash\n  @\n  :\ndone\n",
    "if true; then\n  :\n  @\n  :\nfi\n",
    "while read -r test; do\n  @\n  :\ndone <<< a\n",
    "case a in\na)\n  @\n  :\n  ;;\nesac\n",
    "check() {\n  :\n  @\n  :\n}\ncheck\n",
    "function f\n{\n for t in a\n do\n  if :; then\n   @\n   :\n  fi\n done\n}\nf\n",
    "{\n  @\n  :\n} > /dev/null\n",
};

static void assert_expected(const char *statements, gboolean expected)
{
    g_autofree char *text = g_strconcat("ulimit -c 0\n", statements, "echo done\n", NULL), *errors = NULL;
    assert_true(g_file_set_contents_full("test.sh", text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    assert_true(g_spawn_sync(NULL, (char *[]){"/bin/bash", "test.sh", NULL}, (char *[]){NULL},
                             G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &errors, NULL, NULL));
    g_auto(ShellCrash) crash = {0};
    if (!shell_crash_parse(errors, &crash) || shell_crash_is_expected(&crash, text) != expected)
        fail_msg("misjudged %s in:\n%s", errors, text);
    assert_string_equal(crash.script, "test.sh");
}

static void assert_expected_in_each_block(const char *statement, gboolean expected)
{
    for (gsize i = 0; i < G_N_ELEMENTS(BLOCKS); i++) {
        g_autoptr(GString) text = g_string_new(BLOCKS[i]);
        g_string_replace(text, "@", statement, 1);
        assert_expected(text->str, expected);
    }
}

TEST(a_tested_status_is_found_in_any_block)
{
    static const char *const STATEMENTS[] = {
        "if ./crash; then\nexit 1\nfi",
        "./crash  \"$test\" 'a  b' >/dev/null\nstatus=$?",
        "./crash \\\n  now\n\n# It must die.\n[ $? = 139 ] || exit 1",
        "A=1 ./crash && exit 1",
        "./crash ||\n  status=1",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(STATEMENTS); i++)
        assert_expected_in_each_block(STATEMENTS[i], TRUE);
}

TEST(a_dropped_status_is_found_in_any_block)
{
    assert_expected_in_each_block("./crash", FALSE);
    assert_expected_in_each_block("./crash || echo failed", FALSE);
    assert_expected_in_each_block("if ./crash --not; then :; fi\n./crash\n: ./crash && :", FALSE);
    assert_expected("while read -r test; do\n  ./crash\n  :\ndone <<< a\necho $?\n", FALSE);
}

TEST(a_function_passes_its_last_status_to_its_caller)
{
    assert_expected("run() {\n  \"$@\"\n}\nif run ./crash; then exit 1; fi\n", TRUE);
    assert_expected("run() { \"$@\"; }\nrun ./crash\n[ $? = 139 ]\n", TRUE);
    assert_expected("run() {\n  \"$@\"\n}\nrun ./crash\n", FALSE);
    assert_expected("run() {\n  \"$@\"\n  :\n}\nif run ./crash; then :; fi\n", FALSE);
}

TEST(other_ways_to_test_a_status_count)
{
    assert_expected("(\n  :\n  ./crash\n)\nstatus=$?\n", TRUE);
    assert_expected("./crash <<END\na\nEND\nstatus=$?\n", TRUE);
    assert_expected("set -u -o errexit\nrun() {\n  ./crash\n  return\n}\nname=run\n! $name\n", TRUE);
}

int main(void)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-crash-XXXXXX", NULL);
    if (chdir(folder) != 0 ||
        !g_file_set_contents_full("crash", "#!/bin/sh\n[ \"$1\" = --not ] || kill -SEGV $$\n", -1,
                                  G_FILE_SET_CONTENTS_NONE, 0700, NULL))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tested_status_is_found_in_any_block),
        cmocka_unit_test(a_dropped_status_is_found_in_any_block),
        cmocka_unit_test(a_function_passes_its_last_status_to_its_caller),
        cmocka_unit_test(other_ways_to_test_a_status_count),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    fs_remove(folder, NULL);
    return failed;
}
