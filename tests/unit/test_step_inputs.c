/* Which files a step's `inputs` select, and what their hash depends on. */
#include "runners/job/step_inputs.h"
#include "tests/unit/unit.h"

#include "matrix/model/error.h"
#include "runners/system/fs.h"

#include <stdlib.h>
#include <unistd.h>

static char *folder;

static char *shell(const char *script)
{
    char *output = NULL;
    int status = -1;
    assert_true(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-ec", (char *)script, NULL}, NULL, G_SPAWN_DEFAULT,
                             NULL, NULL, &output, NULL, &status, NULL));
    assert_int_equal(status, 0);
    return output;
}

static void assert_prints(const char *script, const char *expected)
{
    g_autofree char *output = shell(script);
    assert_string_equal(g_strstrip(output), expected);
}

static int make_checkout(G_GNUC_UNUSED void **state)
{
    folder = g_dir_make_tmp("heddle-inputs-[test]-XXXXXX", NULL);
    assert_int_equal(chdir(folder), 0);
    g_free(
        shell("mkdir -p src/.git src/build src/data/empty src/data/__pycache__ src/docs; cd src\n"
              "echo 1 | tee .git/HEAD build/app build/app.o build/lib.so.1 data/a data/__pycache__/a.pyc "
              "docs/a ../outside; chmod 755 build/app; ln -s lib.so.1 build/lib.so; touch -d @1000 data/a"));
    return 0;
}

static int remove_checkout(G_GNUC_UNUSED void **state)
{
    gboolean removed = chdir("/") == 0 && fs_remove(folder, NULL);
    g_free(folder);
    return !removed;
}

static char *collect_in(const char *subdirectory, const char *words, GError **error)
{
    g_auto(GStrv) patterns = g_strsplit(words, " ", -1);
    g_autofree char *checkout = g_build_filename(folder, "src", NULL);
    fs_remove("copy", NULL);
    return step_inputs_collect(checkout, &(Source){.time = 2000, .subdirectory = (char *)subdirectory}, 0,
                               patterns, "copy", error);
}

static void assert_selects(const char *subdirectory, const char *patterns, const char *expected)
{
    g_autofree char *hash = collect_in(subdirectory, patterns, NULL);
    assert_non_null(hash);
    assert_prints("echo $(find copy -mindepth 1 -printf '%P\\n' | LC_ALL=C sort)", expected);
}

static void assert_refuses(const char *patterns, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *hash = collect_in(NULL, patterns, &error);
    assert_null(hash);
    assert_true(step_inputs_is_project_error(error));
    assert_contains(error->message, message);
}

TEST(only_what_matches_is_copied)
{
    assert_selects(NULL, "build/app data", "build build/app data data/a data/empty");
    assert_prints("stat -c '%a %.1Y' copy/build/app; stat -c %.1Y copy/data/a",
                  "755 946700017.5\n946700017.0");
    assert_selects(NULL, "{build,docs}/a*", "build build/app build/app.o docs docs/a");
    assert_selects("build", "app", "build build/app");
    assert_selects(NULL, ".*", ".git .git/HEAD");
}

TEST(a_link_brings_what_it_leads_to)
{
    g_free(shell("cd src; ln -s build out; ln -s /src/docs/a data/absolute; ln -s .. data/top\n"
                 "ln -s ../../outside data/out; ln -s loop data/loop; ln -s /etc/passwd data/system"));
    assert_selects(NULL, "out/lib.so", "build build/lib.so build/lib.so.1 out");
    assert_selects(
        NULL, "data",
        "data data/a data/absolute data/empty data/loop data/out data/system data/top docs docs/a");
    assert_prints("readlink copy/data/out copy/data/system", "../../outside\n/etc/passwd");
    /* Tests would find no case in an empty folder, and pass. */
    g_free(shell(
        "cd src; mkdir tests cases; touch cases/a; ln -s ../cases tests; ln -s ../tests ../docs cases"));
    assert_selects(NULL, "tests", "cases cases/a cases/docs cases/tests docs docs/a tests tests/cases");
}

TEST(a_pattern_must_match_something_in_the_checkout)
{
    g_free(shell("cd src; ln -s .. up; ln -s $PWD/.. absolute; truncate -s 65G huge"));
    assert_refuses("build/app build/tset*", "no file matches build/tset*");
    assert_refuses("up/outside", "up/outside leads to no file or folder in the checkout");
    assert_refuses("absolute/out*", "absolute/out* leads to no file");
    assert_refuses("{..,x}/outside", "leads to no file");
    assert_refuses("huge", "limit of 200000 files or 64 GiB at huge");
}

TEST(the_hash_changes_with_all_that_a_step_can_see_and_nothing_else)
{
    static const struct {
        const char *change;
        gboolean matters;
    } CHANGES[] = {
        {"echo 2 > build/app", TRUE},
        {"chmod 700 build/app", TRUE},
        {"mv data/a data/b", TRUE},
        {"rmdir data/empty", TRUE},
        {"echo 2 > build/lib.so.1", TRUE},
        {"ln -sf ./lib.so.1 build/lib.so", TRUE},
        {"touch build/app; touch -d @1500 data/b", FALSE},
        {"echo 2 | tee docs/a .git/HEAD build/app.o data/__pycache__/a.pyc", FALSE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CHANGES); i++) {
        g_autofree char *before = collect_in(NULL, "build/app build/lib.so data", NULL);
        g_autofree char *script = g_strconcat("cd src; ", CHANGES[i].change, NULL);
        g_free(shell(script));
        g_autofree char *after = collect_in(NULL, "data build/lib.so build/app", NULL);
        if (g_str_equal(before, after) == CHANGES[i].matters)
            fail_msg("wrong after: %s", CHANGES[i].change);
    }
}

#define IN_CHECKOUT(test) cmocka_unit_test_setup_teardown(test, make_checkout, remove_checkout)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_CHECKOUT(only_what_matches_is_copied),
        IN_CHECKOUT(a_link_brings_what_it_leads_to),
        IN_CHECKOUT(a_pattern_must_match_something_in_the_checkout),
        IN_CHECKOUT(the_hash_changes_with_all_that_a_step_can_see_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
