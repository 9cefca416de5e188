#include "runners/job/spare_files.h"
#include "runners/job/workspace.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* One sparse file would make it a seed that is not listed, so the large file has real zeroes. */
static const char MAKE_SEED[] =
    "mkdir -p seed/src/{a/deep,b/deep,still,empty} seed/home/locked; cd seed; echo log >fetch.log;"
    "for f in src/{a,b}/{,deep/}{one,two} src/top home/locked/kept; do echo $f >$f; done;"
    "head -c 16M /dev/zero >src/still/large; ln -s a/one src/link; chmod 777 src/a/two; chmod 3775 src/b;"
    "chmod 555 home/locked; find . -exec touch -h -d @1000000000.5 {} +";

/* Each does what a step could, and most then hide it as well as they can. */
static const char *const CHANGES[] = {
    "echo src/b/one >a/one; touch -r b/one a/one",
    "mv a c; mv b a; mv c b; touch -r still . a b",
    "mv a/deep/one a/deep/x; mv a/deep/two a/deep/one; mv a/deep/x a/deep/two",
    "rm -r b/deep; mkdir b/deep; echo new >b/deep/one",
    "rm -r a; ln -s ../../seed/src/a a",
    "rm -r b; echo file >b",
    "rm top; mkdir top",
    "chmod 0 a/deep b/one",
    "chmod 1777 empty",
    "ln a/two b/three",
    "ln -sfn b link",
    "touch empty/f{1..300}; rm empty/*; touch -r still empty",
    "mkdir -p build/sub; echo object >build/sub/o; echo key >../home/secret",
    "touch b/two",
};

static char *folder;

static char *shell(const char *where, const char *script, gboolean must_pass)
{
    char *output = NULL;
    g_autofree char *errors = NULL;
    int status = -1;
    assert_true(g_spawn_sync(where, (char *[]){"bash", "-ec", (char *)script, NULL}, NULL,
                             G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &errors, &status, NULL));
    if (must_pass && status != 0)
        fail_msg("%s: %s%s", script, output, errors);
    return output;
}

static void assert_same_as_seed(const char *workspace)
{
    static const char LIST[] = "find src home -printf '%p %y %m %n %T@ %s %l\\n' | sort;"
                               "find src home -type f ! -name large | sort | xargs cat";
    g_autofree char *wanted = shell("seed", LIST, TRUE), *found = shell(workspace, LIST, TRUE);
    assert_string_equal(found, wanted);
}

static void fill(const char *workspace)
{
    assert_true(spare_files_fill("seed", workspace, NULL));
    assert_same_as_seed(workspace);
}

static void finish(const char *workspace)
{
    spare_files_keep(workspace);
    workspace_remove(workspace);
}

/* A new file could get the inode of one that was removed, unless that one is still open. */
static int hold(const char *path)
{
    int file = open(path, O_RDONLY);
    assert_true(file >= 0);
    return file;
}

static gboolean is_same_file(int held, const char *path)
{
    struct stat before, now;
    return fstat(held, &before) == 0 && stat(path, &now) == 0 && before.st_ino == now.st_ino;
}

static void skip_unless_files_are_kept(void)
{
    struct statfs system;
    assert_int_equal(statfs(".", &system), 0);
    if (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
        system.f_type == BTRFS_SUPER_MAGIC)
        return;
    print_message("TMPDIR is not on ext4, XFS or Btrfs\n");
    skip();
}

TEST(whatever_a_cell_does_the_next_finds_the_seed_and_gets_the_untouched_files)
{
    skip_unless_files_are_kept();
    g_autoptr(GRand) random = g_rand_new_with_seed(21);
    fill("cell");
    int large = hold("cell/src/still/large");
    for (guint round = 0; round < 2 * G_N_ELEMENTS(CHANGES); round++) {
        g_free(shell("cell/src", CHANGES[round % G_N_ELEMENTS(CHANGES)], TRUE));
        /* A link into the seed would let a later change reach it, which in a sandbox it cannot. */
        for (int more = 0; round >= G_N_ELEMENTS(CHANGES) && more < 3; more++)
            if (!g_file_test("cell/src/a", G_FILE_TEST_IS_SYMLINK))
                g_free(shell("cell/src", CHANGES[g_rand_int_range(random, 0, G_N_ELEMENTS(CHANGES))], FALSE));
        finish("cell");
        fill("cell");
        assert_true(is_same_file(large, "cell/src/still/large"));
    }
    close(large);
}

TEST(a_write_through_a_mapping_and_an_attribute_do_not_reach_the_next_cell)
{
    fill("cell");
    int file = open("cell/src/top", O_RDWR);
    volatile char *text = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    text[0] = (char)(text[0] + 1);
    munmap((void *)text, 1);
    close(file);
    setxattr("cell/src/a", "user.note", "x", 1, 0);
    finish("cell");
    fill("cell");
    assert_true(getxattr("cell/src/a", "user.note", NULL, 0) < 0);
}

TEST(two_cells_at_once_share_no_file)
{
    fill("first");
    finish("first");
    fill("second");
    fill("third");
    g_free(shell("second/src", "echo more >>top; rm -r a", TRUE));
    assert_same_as_seed("third");
}

TEST(a_damaged_listing_costs_only_a_copy)
{
    skip_unless_files_are_kept();
    fill("cell");
    finish("cell");
    g_free(shell(".", "truncate -s -1 seed.spare/*/seed-listing", TRUE));
    fill("cell");
}

TEST(hard_links_pipes_and_holes_of_a_seed_are_copied_as_they_are)
{
    static const char *const CASES[][2] = {
        {"ln top ../home/odd", "test top -ef ../home/odd"},
        {"mkfifo ../home/odd", "test -p ../home/odd"},
        {"truncate -s 2M ../home/odd", "test $(stat -c %b ../home/odd) -lt 100"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_free(shell("seed/src", CASES[i][0], TRUE));
        assert_true(spare_files_fill("seed", "cell", NULL));
        g_free(shell("cell/src", CASES[i][1], TRUE));
        finish("cell");
        unlink("seed/home/odd");
    }
}

static int make_seed(G_GNUC_UNUSED void **state)
{
    folder = g_dir_make_tmp("heddle-spare-XXXXXX", NULL);
    int status = chdir(folder);
    g_free(shell(".", MAKE_SEED, TRUE));
    return status;
}

static int remove_seed(G_GNUC_UNUSED void **state)
{
    int status = chdir("/");
    workspace_remove(folder);
    g_free(folder);
    return status;
}

#define WITH_SEED(test) cmocka_unit_test_setup_teardown(test, make_seed, remove_seed)

int main(void)
{
    /* Modes must hold for root as they do for other users. */
    if (geteuid() == 0 && !g_getenv("WITHOUT_OVERRIDE")) {
        g_setenv("WITHOUT_OVERRIDE", "1", TRUE);
        g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
        execlp("setpriv", "setpriv", "--bounding-set=-dac_override,-dac_read_search", self, NULL);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        WITH_SEED(whatever_a_cell_does_the_next_finds_the_seed_and_gets_the_untouched_files),
        WITH_SEED(a_write_through_a_mapping_and_an_attribute_do_not_reach_the_next_cell),
        WITH_SEED(two_cells_at_once_share_no_file),
        WITH_SEED(a_damaged_listing_costs_only_a_copy),
        WITH_SEED(hard_links_pipes_and_holes_of_a_seed_are_copied_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
