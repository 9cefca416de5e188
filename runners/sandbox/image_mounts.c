#include "runners/sandbox/image_mounts.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"

#include <sys/stat.h>

typedef struct {
    const RootFs *root;
    GHashTable *targets; /* of the other mounts */
    /* From each folder to split, as steps name it, to the folder that has its entries. The root is "". */
    GHashTable *split;
} Layout;

/* The file's type, or 0 if it does not exist. */
static mode_t type_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static void split(const Layout *layout, const char *inside, const char *outside)
{
    g_hash_table_insert(layout->split, g_strdup(inside), g_strdup(outside));
}

static void make_room(const Layout *layout, const Mount *mount)
{
    mode_t needed = !mount->source || g_file_test(mount->source, G_FILE_TEST_IS_DIR) ? S_IFDIR : S_IFREG;
    g_autoptr(GString) inside = g_string_new(NULL), outside = g_string_new(layout->root->folder);
    g_autofree char *target = g_canonicalize_filename(mount->target, "/");
    g_auto(GStrv) names = g_strsplit(target + 1, "/", 0);
    for (GStrv name = names; *name; name++) {
        g_autofree char *entry = g_build_filename(outside->str, *name, NULL);
        mode_t type = type_of(entry);
        if (type != (name[1] ? S_IFDIR : needed))
            split(layout, inside->str, outside->str);
        g_autofree char *real = name[1] ? root_fs_resolve_outside(layout->root, entry) : NULL;
        g_string_append_printf(inside, "/%s", *name);
        if (!real || type_of(real) != S_IFDIR) {
            g_hash_table_add(layout->targets, g_strdup(inside->str));
            return;
        }
        g_string_assign(outside, real);
        /* A folder with the same entries takes the link's place. */
        if (type == S_IFLNK)
            split(layout, inside->str, real);
    }
}

static void add_entries(const Layout *layout, const char *inside, const char *outside, GPtrArray *mounts)
{
    g_autoptr(GDir) entries = g_dir_open(outside, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *target = g_strconcat(inside, "/", name, NULL);
        if (g_hash_table_contains(layout->targets, target) || g_hash_table_contains(layout->split, target))
            continue;
        g_autofree char *source = g_build_filename(outside, name, NULL);
        mode_t type = type_of(source);
        g_autofree char *text = type == S_IFLNK ? g_file_read_link(source, NULL) : NULL;
        if (text)
            mounts_add(mounts, "--symlink", text, target);
        else if (type == S_IFDIR || type == S_IFREG)
            mounts_add(mounts, "--ro-bind", source, target);
    }
}

static gboolean check_no_link(const RootFs *root, const char *target, GError **error)
{
    g_autoptr(GString) path = g_string_new(root->folder);
    g_auto(GStrv) names = g_strsplit(target + 1, "/", 0);
    for (GStrv name = names; *name; name++) {
        g_string_append_printf(path, "/%s", *name);
        if (type_of(path->str) == S_IFLNK)
            return heddle_fail(
                error, HEDDLE_ERROR_RECIPE,
                "the image has a link at %s, where the sandbox must mount %s; use another image",
                path->str + strlen(root->folder), target);
    }
    return TRUE;
}

static GPtrArray *mount_writable(const RootFs *root, const GPtrArray *others, GError **error)
{
    EACH (const Mount, mount, others)
        if (!mounts_cover(others, mount->target) && !check_no_link(root, mount->target, error))
            return NULL;
    GPtrArray *mounts = mounts_new();
    mounts_add(mounts, "--bind", root->folder, "/");
    return mounts;
}

GPtrArray *image_mounts_new(const RootFs *root, const GPtrArray *others, GError **error)
{
    if (root->writable)
        return mount_writable(root, others, error);
    g_autoptr(GHashTable) targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const Layout layout = {root, targets, folders};
    split(&layout, "", root->folder);
    EACH (const Mount, mount, others)
        if (!mounts_cover(others, mount->target) &&
            (!mount->source || g_file_test(mount->source, G_FILE_TEST_EXISTS)))
            make_room(&layout, mount);

    GPtrArray *mounts = mounts_new();
    GHashTableIter iterator;
    gpointer inside, outside;
    g_hash_table_iter_init(&iterator, folders);
    while (g_hash_table_iter_next(&iterator, &inside, &outside)) {
        /* bubblewrap's root is in memory already. */
        if (*(const char *)inside)
            mounts_add(mounts, MOUNT_OPTION_FOLDER, NULL, inside);
        add_entries(&layout, inside, outside, mounts);
    }
    return mounts;
}
