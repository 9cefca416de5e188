#include "runners/toolchain/shelf.h"

#include "runners/system/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define RECORD_FILE ".heddle.json"

static char *with_hash(const char *name, const char *text)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("%s-%.32s", name, hash);
}

char *shelf_slot(const char *key, char *const *specs)
{
    if (kind_of_key(key) != KIND_PACKAGES)
        return g_strdelimit(g_strdup(key), "/", '@');
    g_autofree char *set = g_strjoinv("\n", (char **)specs);
    return with_hash(key, set);
}

char *shelf_fallback_slot(const char *key)
{
    g_autofree char *slot = shelf_slot(key, NULL);
    return g_strconcat(FALLBACK_PREFIX, slot, NULL);
}

char *shelf_key(const char *slot)
{
    return g_strdelimit(g_strdup(slot), "@", '/');
}

char *shelf_place(const char *folder, const char *slot, const json_t *pin)
{
    g_autofree char *text = json_dumps(pin, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *name = with_hash(slot, text);
    return g_build_filename(folder, "store", name, NULL);
}

json_t *shelf_record(const char *root)
{
    g_autofree char *path = g_build_filename(root, RECORD_FILE, NULL);
    return json_load_file(path, 0, NULL);
}

static gboolean take_turn(Shelf *shelf, GError **error)
{
    g_autofree char *path = g_build_filename(shelf->folder, "install.lock", NULL);
    shelf->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (shelf->lock < 0)
        return tree_fail(error, "write", path);
    if (flock(shelf->lock, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
    g_printerr("Waiting for another install into %s\n", shelf->folder);
    return flock(shelf->lock, LOCK_EX) == 0 || tree_fail(error, "lock", path);
}

Shelf *shelf_open(const char *folder, GError **error)
{
    g_autofree char *store = g_build_filename(folder, "store", NULL);
    if (!tree_make(store, error))
        return NULL;
    g_autoptr(Shelf) shelf = g_new(Shelf, 1);
    *shelf = (Shelf){.folder = realpath(folder, NULL), .lock = -1};
    g_autofree char *area = g_build_filename(shelf->folder, "store", ".staging", NULL);
    if (!take_turn(shelf, error) || !tree_remove(area, error) || !tree_make(area, error))
        return NULL;
    /* A new name each time, which no child of an interrupted install can still be writing to. It is also
     * longer than any mount point, which can therefore take its place inside a binary. */
    g_autofree char *name = g_uuid_string_random();
    shelf->staging = g_build_filename(area, name, NULL);
    return g_steal_pointer(&shelf);
}

void shelf_close(Shelf *shelf)
{
    if (!shelf)
        return;
    if (shelf->staging) {
        g_autofree char *area = g_path_get_dirname(shelf->staging);
        tree_remove(area, NULL);
    }
    if (shelf->lock >= 0)
        close(shelf->lock);
    g_free(shelf->staging);
    free(shelf->folder);
    g_free(shelf);
}

char *shelf_commit(Shelf *shelf, const char *slot, const json_t *pin, GError **error)
{
    g_autofree char *place = shelf_place(shelf->folder, slot, pin);
    g_autofree char *path = g_build_filename(shelf->staging, RECORD_FILE, NULL);
    g_autoptr(json_t) record = json_pack("{ss sO}", "slot", slot, "pin", pin);
    g_autofree char *text = encode_document(record);
    if (!g_file_set_contents(path, text, -1, error))
        return NULL;
    /* If the place is taken, it is by the same files, which a build may be using. */
    if (rename(shelf->staging, place) != 0 && errno != ENOTEMPTY && errno != EEXIST) {
        tree_fail(error, "make", place);
        return NULL;
    }
    return g_steal_pointer(&place);
}

gboolean shelf_choose(Shelf *shelf, const char *slot, const char *root, GError **error)
{
    g_autofree char *link = g_strconcat(shelf->staging, ".link", NULL);
    g_autofree char *path = g_build_filename(shelf->folder, slot, NULL);
    /* Relative where it can be, so that the whole folder can be moved. */
    const char *text = tree_contains(shelf->folder, root) ? root + strlen(shelf->folder) + 1 : root;
    return (symlink(text, link) == 0 && rename(link, path) == 0) || tree_fail(error, "make", path);
}

static gboolean discard(const Shelf *shelf, const char *path, GError **error)
{
    return (rename(path, shelf->staging) == 0 || tree_fail(error, "remove", path)) &&
           tree_remove(shelf->staging, error);
}

int shelf_remove(Shelf *shelf, const char *slots, GError **error)
{
    g_autofree char *pattern = g_strdup_printf("{%1$s," FALLBACK_PREFIX "%1$s,store/%1$s-*}", slots);
    g_auto(GStrv) paths = tree_match(shelf->folder, pattern);
    g_autofree char *store = g_build_filename(shelf->folder, "store", NULL);
    int removed = 0;
    for (char **path = paths; *path; path++) {
        /* A real folder with a slot's name is someone else's. */
        if (!tree_contains(store, *path) && !g_file_test(*path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (!discard(shelf, *path, error))
            return -1;
        removed++;
    }
    return removed;
}
