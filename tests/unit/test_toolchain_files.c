/* Probes, relocation and unpacking, each in a folder of its own. */
#include "runners/system/subprocess.h"
#include "tests/unit/unit.h"

#include "runners/system/fs.h"
#include "runners/toolchain/conda_prefix.h"
#include "runners/toolchain/probe_cache.h"
#include "runners/toolchain/toolchains.h"
#include "runners/toolchain/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static char *folder;

static int enter_folder(G_GNUC_UNUSED void **state)
{
    g_autofree char *made = g_dir_make_tmp("heddle-toolchain-[test]-XXXXXX", NULL);
    folder = realpath(made, NULL);
    return chdir(folder);
}

static int leave_folder(G_GNUC_UNUSED void **state)
{
    gboolean removed = chdir("/") == 0 && fs_remove(folder, NULL);
    free(folder);
    return !removed;
}

static void assert_holds(const char *path, const char *expected, gsize length)
{
    g_autofree char *contents = NULL;
    gsize actual = 0;
    assert_true(g_file_get_contents(path, &contents, &actual, NULL));
    assert_int_equal(actual, length);
    assert_memory_equal(contents, expected, length);
}

static int times_asked;

static json_t *ask_contents(const char *const *files, GError **error)
{
    times_asked++;
    g_autofree char *text = NULL;
    return g_file_get_contents(files[0], &text, NULL, error) ? json_string(text) : NULL;
}

static void assert_probe(const char *expected, int asked)
{
    g_autoptr(json_t) answer =
        probe_cache_get(folder, "contents", (const char *[]){"tool", NULL}, ask_contents, NULL);
    assert_int_equal(g_strcmp0(json_string_value(answer), expected), 0);
    assert_int_equal(times_asked, asked);
}

TEST(a_probe_is_repeated_exactly_when_its_file_has_changed)
{
    assert_probe(NULL, 1);
    assert_probe(NULL, 2);
    g_file_set_contents("tool", "one", -1, NULL);
    assert_probe("one", 3);
    assert_probe("one", 3);

    /* The same inode, size and time of modification. */
    struct stat before, after;
    int file = open("tool", O_WRONLY);
    fstat(file, &before);
    do {
        assert_int_equal(pwrite(file, "two", 3, 0), 3);
        futimens(file, (struct timespec[]){before.st_atim, before.st_mtim});
        fstat(file, &after);
    } while (after.st_ctim.tv_sec == before.st_ctim.tv_sec &&
             after.st_ctim.tv_nsec == before.st_ctim.tv_nsec);
    close(file);
    assert_probe("two", 4);

    g_auto(GStrv) kept = fs_glob(folder, "cache/probes/*");
    for (char **path = kept; *path; path++)
        g_file_set_contents(*path, "\"cut sho", -1, NULL);
    assert_probe("two", 5);
}

TEST(a_silent_program_is_stopped)
{
    g_autoptr(GError) error = NULL;
    assert_null(subprocess_run_with((const char *[]){"/bin/sleep", "600", NULL}, NULL, 1, &error));
    assert_contains(error->message, "/bin/sleep failed");
}

TEST(relocation_shrinks_text_and_pads_binaries)
{
    fs_make_folder("conda-meta", NULL);
    g_file_set_contents(
        "conda-meta/a.json",
        "{\"paths_data\": {\"paths\": [{\"_path\": \"text\", \"prefix_placeholder\": \"x\"},"
        "{\"_path\": \"binary\", \"prefix_placeholder\": \"x\", \"file_mode\": \"binary\"}]}}",
        -1, NULL);
    g_autofree char *text = g_strdup_printf("%s/lib:%s/bin|rest", folder, folder);
    gsize length = strlen(text);
    g_file_set_contents("text", text, length, NULL);
    g_file_set_contents("binary", g_strdelimit(text, "|", '\0'), length, NULL);

    assert_true(conda_prefix_relocate(folder, "/m", NULL));
    assert_holds("text", "/m/lib:/m/bin|rest", strlen("/m/lib:/m/bin|rest"));
    g_autofree char *padded = g_malloc0(length + 1);
    strcpy(padded, "/m/lib:/m/bin");
    strcpy(padded + length - strlen("rest"), "rest");
    assert_holds("binary", padded, length);
}

typedef struct {
    const char *name;
    mode_t type; /* 0 for a hard link */
    const char *target;
} Entry;

static gboolean pack_and_unpack(const Entry *entries, GError **error)
{
    struct archive *writer = archive_write_new();
    archive_write_set_format_pax_restricted(writer);
    archive_write_open_filename(writer, "archive.tar");
    for (; entries->name; entries++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, entries->name);
        archive_entry_set_mode(entry, (entries->type ? entries->type : AE_IFREG) | 04555);
        (entries->type ? archive_entry_set_symlink : archive_entry_set_hardlink)(entry, entries->target);
        archive_write_header(writer, entry);
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    g_autofree char *root = g_build_filename(folder, "root", NULL);
    return fs_remove(root, NULL) && fs_make_folder(root, NULL) && unpack("archive.tar", root, error);
}

TEST(an_archive_loses_its_top_folder_and_keeps_its_links)
{
    assert_true(pack_and_unpack((Entry[]){{"./top/", AE_IFDIR, NULL},
                                          {"top/bin/a", AE_IFREG, NULL},
                                          {"top/bin/b", 0, "top/bin/a"},
                                          {"top/lib/c", AE_IFLNK, "../bin/b"},
                                          {0}},
                                NULL));
    struct stat status;
    assert_int_equal(stat("root/lib/c", &status), 0);
    assert_int_equal(status.st_nlink, 2);
    assert_int_equal(status.st_mode & (S_ISUID | S_IXUSR), S_IXUSR);
}

TEST(an_archive_cannot_reach_outside_its_folder)
{
    static const Entry CASES[][3] = {
        {{"top/../../outside", AE_IFREG, NULL}},
        {{"/top/a", AE_IFREG, NULL}},
        {{"loose", AE_IFREG, NULL}},
        {{"top/a", AE_IFLNK, "/nowhere"}},
        {{"top/a/b", AE_IFLNK, "../../outside"}},
        {{"top/a", AE_IFLNK, "."}, {"top/b", AE_IFLNK, "a/../outside"}},
        {{"top/a", AE_IFLNK, "."}, {"top/a/b", AE_IFLNK, "../outside"}},
        {{"top/a/b", AE_IFLNK, "../c"}, {"top/d", 0, "top/a/b"}},
        {{"top/a", 0, "top/../archive.tar"}},
        {{"top/pipe", AE_IFIFO, NULL}},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        if (pack_and_unpack(CASES[i], &error))
            fail_msg("case %zu was unpacked", i);
        assert_false(fs_exists(folder, "outside"));
    }
}

TEST(every_toolchain_of_the_machine_is_pinned_and_survives_json)
{
    g_autoptr(Inventory) found =
        toolchains_resolve(&(ToolchainSettings){.folder = folder}, NULL, NULL, NULL, NULL);
    g_autoptr(json_t) json = inventory_to_json(found);
    g_autoptr(Inventory) inventory = inventory_from_json(json);
    const Compiler *cc = inventory_find_compiler(inventory, inventory->default_compiler, inventory->cpu);
    assert_non_null(cc);
    assert_null(cc->root);
    assert_string_equal(peek_text(cc->pin, "version"), cc->version);
    assert_non_null(g_environ_getenv(inventory->host_tools, "make"));
    assert_non_null(g_environ_getenv(inventory->host_tools, "glibc"));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_probe_is_repeated_exactly_when_its_file_has_changed),
        IN_FOLDER(a_silent_program_is_stopped),
        IN_FOLDER(relocation_shrinks_text_and_pads_binaries),
        IN_FOLDER(an_archive_loses_its_top_folder_and_keeps_its_links),
        IN_FOLDER(an_archive_cannot_reach_outside_its_folder),
        IN_FOLDER(every_toolchain_of_the_machine_is_pinned_and_survives_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
