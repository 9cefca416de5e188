/* The stored results of cells keep to their size, also within one commit. */
#include "runners/job/cache/result_eviction.h"
#include "runners/job/workspace.h"
#include "runners/system/fs.h"
#include "tests/unit/unit.h"

#define ENTRY_BYTES (256L * 1024)
/* Ten entries fit, with their folders. */
#define MAX_BYTES (11 * ENTRY_BYTES - 1)

static int begin(void **state)
{
    *state = g_dir_make_tmp("heddle-XXXXXX", NULL);
    return 0;
}

static int end(void **state)
{
    workspace_remove(*state);
    g_free(*state);
    return 0;
}

static void store(const char *folder, int commit, int cells, gint64 max_bytes)
{
    g_autofree guint32 *bytes = g_malloc(ENTRY_BYTES);
    for (gsize i = 0; i < ENTRY_BYTES / sizeof *bytes; i++)
        bytes[i] = g_random_int();
    for (int cell = 0; cell < cells; cell++) {
        g_autofree char *entry = g_strdup_printf("%s/scopes/main/cells/%d/%d", folder, commit, cell);
        g_autofree char *log = g_build_filename(entry, "log", NULL);
        assert_true(workspace_make_folder(entry, NULL));
        assert_true(g_file_set_contents(log, (char *)bytes, ENTRY_BYTES, NULL));
        result_eviction_after_store(folder, entry, cell == 0, max_bytes);
    }
}

static guint count(const char *folder, const char *commit)
{
    g_autofree char *pattern = g_strdup_printf("scopes/main/cells/%s/*/log", commit);
    g_auto(GStrv) logs = fs_glob(folder, pattern);
    return g_strv_length(logs);
}

TEST(one_commit_keeps_only_the_cells_that_fit)
{
    store(*state, 1, 15, MAX_BYTES);
    assert_int_equal(count(*state, "1"), 10);
}

TEST(a_commit_that_grows_takes_the_room_of_an_older_one_only_when_it_needs_it)
{
    store(*state, 1, 6, MAX_BYTES);
    store(*state, 2, 4, MAX_BYTES);
    assert_int_equal(count(*state, "*"), 10);
    store(*state, 2, 5, MAX_BYTES);
    assert_int_equal(count(*state, "1"), 0);
    assert_int_equal(count(*state, "2"), 5);
}

TEST(only_so_many_commits_are_kept)
{
    for (int commit = 0; commit < RESULT_MAX_COMMITS + 2; commit++)
        store(*state, commit, 1, G_MAXINT64);
    assert_int_equal(count(*state, "*"), RESULT_MAX_COMMITS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(one_commit_keeps_only_the_cells_that_fit, begin, end),
        cmocka_unit_test_setup_teardown(
            a_commit_that_grows_takes_the_room_of_an_older_one_only_when_it_needs_it, begin, end),
        cmocka_unit_test_setup_teardown(only_so_many_commits_are_kept, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
