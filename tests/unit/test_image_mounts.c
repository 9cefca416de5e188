/* How an image's links and missing mount points are dealt with. */
#include "tests/unit/unit.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"
#include "runners/job/env/image_variables.h"
#include "runners/sandbox/image_mounts.h"
#include "runners/system/fs.h"

/* An entry is "folder/", "file" or "link>text". */
static char *make_image(const char *entries)
{
    char *folder = g_dir_make_tmp("image-XXXXXX", NULL);
    g_auto(GStrv) words = g_strsplit(entries, " ", 0);
    for (GStrv word = words; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, ">", 2);
        g_autofree char *path = g_build_filename(folder, parts[0], NULL), *parent = g_path_get_dirname(path);
        assert_true(fs_make_folder(parent, NULL));
        if (parts[1])
            assert_true(fs_symlink(folder, parts[0], parts[1], NULL));
        else if (!g_str_has_suffix(path, "/"))
            assert_true(g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
    }
    return folder;
}

static void assert_resolves(const RootFs *root, const char *path, const char *expected)
{
    g_autofree char *real = root_fs_resolve(root, path);
    assert_string_equal(real ? real : "nothing", expected);
}

TEST(links_are_followed_inside_the_image)
{
    g_autofree char *folder =
        make_image("usr/bin/gcc-12 bin>usr/bin usr/bin/cc>/etc/alternatives/cc "
                   "etc/alternatives/cc>/bin/gcc-12 up>../../.. shadow>/etc/passwd loop>loop");
    const RootFs root = root_fs_of_image(folder, NULL);
    assert_resolves(&root, "/bin/cc", "/usr/bin/gcc-12");
    assert_resolves(&root, "/bin/..", "/usr");
    assert_resolves(&root, "/up/../usr/.//bin", "/usr/bin");
    assert_resolves(&root, "/up", "/");
    assert_resolves(&root, "/up/etc/passwd", "nothing");
    assert_resolves(&root, "/shadow", "nothing");
    assert_resolves(&root, "/loop", "nothing");
    fs_remove(folder, NULL);
}

/* Each target is that of a folder. */
static void assert_mounts(const char *entries, const char *targets, const char *expected)
{
    g_autofree char *folder = make_image(entries);
    const RootFs root = root_fs_of_image(folder, NULL);
    g_autoptr(GPtrArray) others = mounts_new(), lines = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_auto(GStrv) paths = g_strsplit(targets, " ", 0);
    for (GStrv path = paths; *path; path++)
        mounts_add(others, MOUNT_OPTION_FOLDER, NULL, *path);
    g_autoptr(GPtrArray) mounts = image_mounts_new(&root, others, NULL);
    EACH (const Mount, mount, mounts) {
        gboolean is_link = g_str_equal(mount->option, "--symlink");
        const char *source = !mount->source ? "memory"
                             : is_link      ? mount->source
                                            : mount->source + strlen(folder);
        g_ptr_array_add(lines, g_strconcat(mount->target, is_link ? ">" : "=", source, NULL));
    }
    text_sort((char **)lines->pdata, lines->len);
    g_autofree char *seen = g_strjoinv(" ", (char **)lines->pdata);
    assert_string_equal(seen, expected);
    fs_remove(folder, NULL);
}

TEST(only_a_folder_that_lacks_a_mount_point_is_split)
{
    assert_mounts("usr/local/cuda/ usr/local/bin/ bin>usr/bin tmp/a", "/usr/local/cuda /tmp /src /src/a",
                  "/bin>usr/bin /usr=/usr");
    assert_mounts("usr/local/cuda>cuda-12 usr/local/cuda-12/", "/usr/local/cuda",
                  "/usr/local/cuda-12=/usr/local/cuda-12 /usr/local=memory /usr=/usr");
    assert_mounts("opt>var/opt var/opt/tool/", "/opt/heddle",
                  "/opt/tool=/var/opt/tool /opt=memory /var=/var");
    assert_mounts("home opt>/oldroot/etc etc/", "/opt/heddle /home/heddle", "/etc=/etc");
}

TEST(a_writable_image_with_a_link_at_a_mount_point_is_refused)
{
    g_autofree char *folder = make_image("etc>/oldroot/etc");
    RootFs root = root_fs_of_image(folder, NULL);
    root.writable = TRUE;
    g_autoptr(GPtrArray) others = mounts_new();
    mounts_add(others, "--ro-bind", "/dev/null", "/etc/hosts");
    g_autoptr(GError) error = NULL;
    assert_null(image_mounts_new(&root, others, &error));
    assert_contains(error->message, "a link at /etc,");
    fs_remove(folder, NULL);
}

TEST(an_image_adds_variables_but_cannot_replace_the_toolchain)
{
    g_auto(GStrv) environment = g_strsplit("CC=ours LANG=C LD_LIBRARY_PATH=/ours", " ", 0);
    image_variables_add(&environment,
                        (char *[]){"CC=theirs", "LANG=de", "LD_LIBRARY_PATH=/theirs", "LIBRARY_PATH=/a",
                                   "A=b=c", "a.b=1", "HEDDLE_WRAPPER_DIR=/a", "BARE", "", NULL});
    g_autofree char *seen = g_strjoinv(" ", environment);
    assert_string_equal(seen, "CC=ours LANG=de LD_LIBRARY_PATH=/ours:/theirs LIBRARY_PATH=/a A=b=c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_are_followed_inside_the_image),
        cmocka_unit_test(only_a_folder_that_lacks_a_mount_point_is_split),
        cmocka_unit_test(a_writable_image_with_a_link_at_a_mount_point_is_refused),
        cmocka_unit_test(an_image_adds_variables_but_cannot_replace_the_toolchain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
