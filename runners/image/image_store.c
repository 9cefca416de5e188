#include "runners/image/image_store.h"

#include "matrix/history/retention_rules.h"
#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/model/image_reference.h"
#include "matrix/model/json_codec.h"
#include "runners/image/image_cpu.h"
#include "runners/image/image_root.h"
#include "runners/system/clock.h"
#include "runners/system/file_tree.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_FILE "image.json"
#define DRAFTS "drafts"
#define LOCK_SUFFIX ".lock"

static char *entry_name(const char *digest, const char *setup)
{
    return g_strjoin("-", IMAGE_CPU, digest + strlen(DIGEST_PREFIX), setup, NULL);
}

/* A lock is worth nothing on a file that was moved or removed while the lock was waited for. */
static gboolean is_at(int file, const char *path)
{
    struct stat held, named;
    return fstat(file, &held) == 0 && stat(path, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

static KeptImage *open_entry(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, NULL);
    g_autoptr(KeptImage) image = g_new0(KeptImage, 1);
    /* NFS grants an exclusive lock only on a file that is open for writing. */
    image->record = open(path, O_RDWR | O_CLOEXEC);
    g_autofree char *text = NULL;
    struct stat status;
    if (image->record < 0 || fstat(image->record, &status) != 0 ||
        !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    g_autoptr(json_t) record = json_loads(text, 0, NULL);
    if (!peek_text(record, "root") || !peek_text(record, "digest"))
        return NULL;
    image->folder = g_strdup(folder);
    image->root = g_build_filename(folder, peek_text(record, "root"), NULL);
    image->digest = decode_text(record, "digest");
    image->setup = decode_text(record, "setup");
    image->environment = decode_strv(record, "environment");
    image->size = decode_integer(record, "size");
    image->used = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
    return g_steal_pointer(&image);
}

static gboolean lock_entry(const KeptImage *image, int operation)
{
    g_autofree char *path = g_build_filename(image->folder, RECORD_FILE, NULL);
    return TEMP_FAILURE_RETRY(flock(image->record, operation)) == 0 && is_at(image->record, path);
}

/* The wait is short, because a removal holds its lock only for the rename. */
static KeptImage *hold_entry(const char *folder)
{
    g_autoptr(KeptImage) image = open_entry(folder);
    if (!image || !lock_entry(image, LOCK_SH) || !g_file_test(image->root, G_FILE_TEST_IS_DIR))
        return NULL;
    futimens(image->record, NULL);
    return g_steal_pointer(&image);
}

KeptImage *image_store_find(const char *store, const char *digest, const char *setup)
{
    g_autofree char *name = entry_name(digest, setup), *folder = g_build_filename(store, name, NULL);
    return hold_entry(folder);
}

KeptImage *image_store_hold(const char *root)
{
    g_autofree char *folder = g_path_get_dirname(root);
    g_autoptr(KeptImage) image = hold_entry(folder);
    return image && g_str_equal(image->root, root) ? g_steal_pointer(&image) : NULL;
}

void kept_image_free(KeptImage *image)
{
    if (!image)
        return;
    if (image->record >= 0)
        close(image->record);
    g_free(image->folder);
    g_free(image->root);
    g_free(image->digest);
    g_free(image->setup);
    g_strfreev(image->environment);
    g_free(image);
}

GPtrArray *image_store_list(const char *store)
{
    g_auto(GStrv) folders = fs_glob(store, "{amd64,arm64}-*");
    GPtrArray *images = g_ptr_array_new_with_free_func((GDestroyNotify)kept_image_free);
    for (GStrv folder = folders; *folder; folder++) {
        KeptImage *image = open_entry(*folder);
        if (!image)
            continue;
        /* There may be more entries than a process can have open. */
        close(image->record);
        image->record = -1;
        g_ptr_array_add(images, image);
    }
    return images;
}

/* Whoever holds drafts/NAME.lock owns the folders drafts/NAME.XXXXXX. Returns the lock, or -1. */
static int lock_drafts(const char *lock_path, int operation)
{
    for (;;) {
        int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (lock < 0)
            return -1;
        int problem = TEMP_FAILURE_RETRY(flock(lock, operation)) == 0 ? 0 : errno;
        if (!problem && is_at(lock, lock_path))
            return lock;
        close(lock);
        if ((errno = problem))
            return -1;
    }
}

static void remove_drafts(const char *lock_path)
{
    g_autofree char *drafts = g_path_get_dirname(lock_path), *name = g_path_get_basename(lock_path);
    g_autofree char *pattern = g_strdup_printf("%.*s.??????", (int)strcspn(name, "."), name);
    g_auto(GStrv) folders = fs_glob(drafts, pattern);
    for (GStrv folder = folders; *folder; folder++)
        file_tree_remove(*folder);
}

static void release_drafts(const char *lock_path, int lock)
{
    remove_drafts(lock_path);
    unlink(lock_path);
    close(lock);
}

static void remove_abandoned_drafts(const char *store)
{
    g_auto(GStrv) paths = fs_glob(store, DRAFTS "/*" LOCK_SUFFIX);
    for (GStrv path = paths; *path; path++) {
        int lock = lock_drafts(*path, LOCK_EX | LOCK_NB);
        if (lock >= 0)
            release_drafts(*path, lock);
    }
}

static ImageDraft *begin_draft(const char *store, const char *name, GError **error)
{
    g_autofree char *drafts = g_build_filename(store, DRAFTS, NULL);
    if (g_mkdir_with_parents(drafts, 0700) != 0) {
        fs_fail(error, "make", drafts);
        return NULL;
    }
    g_autoptr(ImageDraft) draft = g_new0(ImageDraft, 1);
    draft->store = g_strdup(store);
    draft->lock_path = g_strconcat(drafts, "/", name, LOCK_SUFFIX, NULL);
    if ((draft->lock = lock_drafts(draft->lock_path, LOCK_EX | LOCK_NB)) < 0 && errno == EWOULDBLOCK) {
        g_printerr("Waiting for another process that is getting this image\n");
        draft->lock = lock_drafts(draft->lock_path, LOCK_EX);
    }
    if (draft->lock < 0) {
        fs_fail(error, "lock", draft->lock_path);
        return NULL;
    }
    remove_drafts(draft->lock_path);
    /* A new name each time, so that no child of a killed process can still be writing there. Its mode, which
     * the entry keeps, closes a private image to other users. */
    draft->folder = g_strconcat(drafts, "/", name, ".XXXXXX", NULL);
    if (!g_mkdtemp_full(draft->folder, 0700)) {
        fs_fail(error, "make a folder in", drafts);
        return NULL;
    }
    g_autofree char *id = g_uuid_string_random();
    draft->root = g_strdup_printf("%s/root-%.13s", draft->folder, id);
    return g_steal_pointer(&draft);
}

ImageDraft *image_draft_begin(const char *store, const char *digest, const char *setup, GError **error)
{
    remove_abandoned_drafts(store);
    g_autofree char *name = entry_name(digest, setup);
    ImageDraft *draft = begin_draft(store, name, error);
    if (draft) {
        draft->digest = g_strdup(digest);
        draft->setup = g_strdup(setup);
    }
    return draft;
}

void image_draft_free(ImageDraft *draft)
{
    if (!draft)
        return;
    if (draft->lock >= 0)
        release_drafts(draft->lock_path, draft->lock);
    g_free(draft->folder);
    g_free(draft->root);
    g_free(draft->store);
    g_free(draft->digest);
    g_free(draft->setup);
    g_free(draft->lock_path);
    g_free(draft);
}

static gboolean write_record(const ImageDraft *draft, char *const *environment, gint64 size, GError **error)
{
    g_autofree char *path = g_build_filename(draft->folder, RECORD_FILE, NULL);
    g_autoptr(json_t) record =
        json_pack("{ss ss ss? so sI}", "root", strrchr(draft->root, '/') + 1, "digest", draft->digest,
                  "setup", draft->setup, "environment", encode_strv(environment), "size", (json_int_t)size);
    g_autofree char *text = encode_document(record);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

KeptImage *image_draft_commit(ImageDraft *draft, char *const *environment, gint64 max_bytes, GError **error)
{
    gint64 size = 0;
    if (!image_root_finish(draft->root, &size, error) || !image_check_size(size, max_bytes, error) ||
        !write_record(draft, environment, size, error))
        return NULL;
    /* The entry is held from the moment that it appears. */
    g_autoptr(KeptImage) held = hold_entry(draft->folder);
    g_autofree char *name = entry_name(draft->digest, draft->setup);
    g_autofree char *folder = g_build_filename(draft->store, name, NULL);
    /* Anything in the way is an entry that was damaged by hand. */
    file_tree_remove(folder);
    KeptImage *image =
        held && syncfs(held->record) == 0 && rename(draft->folder, folder) == 0 ? hold_entry(folder) : NULL;
    if (!image)
        fs_fail(error, "make", folder);
    return image;
}

gboolean image_store_remove(const char *store, const KeptImage *image, GError **error)
{
    g_autoptr(KeptImage) entry = open_entry(image->folder);
    if (!entry)
        return TRUE;
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(ImageDraft) trash = begin_draft(store, id, NULL);
    if (!lock_entry(entry, LOCK_EX | LOCK_NB))
        return heddle_fail(error, HEDDLE_ERROR_CONFLICT, "a build is using it; wait for that build to end");
    /* On a full disk there is no room even for the trash. Without its record, a folder is no entry. */
    if (!trash || rename(entry->folder, trash->folder) != 0) {
        g_autofree char *record = g_build_filename(entry->folder, RECORD_FILE, NULL);
        if (unlink(record) != 0)
            return fs_fail(error, "remove", record);
        flock(entry->record, LOCK_UN);
        file_tree_remove(entry->root);
    }
    flock(entry->record, LOCK_UN);
    return TRUE;
}

static gboolean is_held(const KeptImage *image)
{
    g_autoptr(KeptImage) entry = open_entry(image->folder);
    return entry && !lock_entry(entry, LOCK_EX | LOCK_NB);
}

guint image_store_prune(const char *store, gint64 max_seconds, gint64 max_bytes, gint64 *bytes)
{
    remove_abandoned_drafts(store);
    g_autoptr(GPtrArray) images = image_store_list(store);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(RetentionItem));
    EACH (const KeptImage, image, images) {
        RetentionItem item = {items->len, image->used, image->size, is_held(image)};
        g_array_append_val(items, item);
    }
    retention_choose(items, max_seconds, max_bytes, clock_now());
    guint removed = 0;
    for (guint i = 0; i < items->len; i++) {
        const KeptImage *image = images->pdata[g_array_index(items, RetentionItem, i).id];
        if (!image_store_remove(store, image, NULL))
            continue;
        removed++;
        if (bytes)
            *bytes += image->size;
    }
    return removed;
}
