#include "runners/toolchain/toolchain_dir.h"

#include "runners/system/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_FILE ".heddle.json"

static char *with_hash(const char *name, const char *text)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("%s-%.32s", name, hash);
}

char *toolchain_dir_slot(const char *key, char *const *specs)
{
    if (toolchain_kind_of_key(key) != TOOLCHAIN_PACKAGES)
        return g_strdelimit(g_strdup(key), "/", '@');
    g_autofree char *set = g_strjoinv("\n", (char **)specs);
    return with_hash(key, set);
}

char *toolchain_dir_fallback_slot(const char *key)
{
    g_autofree char *slot = toolchain_dir_slot(key, NULL);
    return g_strconcat(FALLBACK_PREFIX, slot, NULL);
}

char *toolchain_dir_key(const char *slot)
{
    return g_strdelimit(g_strdup(slot), "@", '/');
}

char *toolchain_dir_install_path(const char *folder, const char *slot, const json_t *pin)
{
    g_autofree char *text = json_dumps(pin, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *name = with_hash(slot, text);
    return g_build_filename(folder, "store", name, NULL);
}

json_t *toolchain_dir_record(const char *root)
{
    g_autofree char *path = g_build_filename(root, RECORD_FILE, NULL);
    return json_load_file(path, 0, NULL);
}

static gboolean lock_for_install(ToolchainDir *dir, GError **error)
{
    g_autofree char *path = g_build_filename(dir->folder, "install.lock", NULL);
    dir->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (dir->lock < 0)
        return fs_fail(error, "write", path);
    if (flock(dir->lock, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
    g_printerr("Waiting for another install into %s\n", dir->folder);
    return flock(dir->lock, LOCK_EX) == 0 || fs_fail(error, "lock", path);
}

ToolchainDir *toolchain_dir_open(const char *folder, GError **error)
{
    g_autofree char *store = g_build_filename(folder, "store", NULL);
    if (!fs_make_folder(store, error))
        return NULL;
    g_autoptr(ToolchainDir) dir = g_new(ToolchainDir, 1);
    *dir = (ToolchainDir){.folder = realpath(folder, NULL), .lock = -1};
    /* A build may copy a toolchain's files into an artifact, with their modes. The store above them keeps the
     * mode that the caller's umask gave it. */
    dir->caller_umask = umask(022);
    g_autofree char *area = g_build_filename(dir->folder, "store", ".staging", NULL);
    if (!lock_for_install(dir, error) || !fs_remove(area, error) || !fs_make_folder(area, error))
        return NULL;
    /* Use a new name each time, so that no child of an interrupted install can still be writing there. The
     * path is also longer than any mount point, so a mount point can replace it inside a binary. */
    g_autofree char *name = g_uuid_string_random();
    dir->staging = g_build_filename(area, name, NULL);
    return g_steal_pointer(&dir);
}

void toolchain_dir_close(ToolchainDir *dir)
{
    if (!dir)
        return;
    if (dir->staging) {
        g_autofree char *area = g_path_get_dirname(dir->staging);
        fs_remove(area, NULL);
    }
    if (dir->lock >= 0)
        close(dir->lock);
    umask(dir->caller_umask);
    g_free(dir->staging);
    free(dir->folder);
    g_free(dir);
}

char *toolchain_dir_commit(ToolchainDir *dir, const char *slot, const json_t *pin, GError **error)
{
    g_autofree char *destination = toolchain_dir_install_path(dir->folder, slot, pin);
    g_autofree char *path = g_build_filename(dir->staging, RECORD_FILE, NULL);
    g_autoptr(json_t) record = json_pack("{ss sO}", "slot", slot, "pin", pin);
    g_autofree char *text = encode_document(record);
    if (!g_file_set_contents(path, text, -1, error))
        return NULL;
    /* If the destination exists, it holds the same files, and a build may be using them. */
    if (rename(dir->staging, destination) != 0 && errno != ENOTEMPTY && errno != EEXIST) {
        fs_fail(error, "make", destination);
        return NULL;
    }
    return g_steal_pointer(&destination);
}

gboolean toolchain_dir_set_slot(ToolchainDir *dir, const char *slot, const char *root, GError **error)
{
    g_autofree char *link = g_strconcat(dir->staging, ".link", NULL);
    g_autofree char *path = g_build_filename(dir->folder, slot, NULL);
    /* Use a relative link where possible, so that the whole folder can be moved. */
    const char *text = fs_contains(dir->folder, root) ? root + strlen(dir->folder) + 1 : root;
    return (symlink(text, link) == 0 && rename(link, path) == 0) || fs_fail(error, "make", path);
}

static gboolean discard(const ToolchainDir *dir, const char *path, GError **error)
{
    return (rename(path, dir->staging) == 0 || fs_fail(error, "remove", path)) &&
           fs_remove(dir->staging, error);
}

int toolchain_dir_remove(ToolchainDir *dir, const char *slots, GError **error)
{
    g_autofree char *pattern = g_strdup_printf("{%1$s," FALLBACK_PREFIX "%1$s,store/%1$s-*}", slots);
    g_auto(GStrv) paths = fs_glob(dir->folder, pattern);
    g_autofree char *store = g_build_filename(dir->folder, "store", NULL);
    int removed = 0;
    for (char **path = paths; *path; path++) {
        /* A real folder with a slot's name was not made by Heddle. */
        if (!fs_contains(store, *path) && !g_file_test(*path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (!discard(dir, *path, error))
            return -1;
        removed++;
    }
    return removed;
}
