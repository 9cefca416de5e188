/* Keeps unpacked images, and the layers that `image.setup` makes of them, in a folder closed to other users.
 *
 *   CPU-DIGEST/          an entry: an image as it was pulled
 *   CPU-DIGEST-SETUP/    an entry: the whole image after the script with that hash
 *   ENTRY/image.json     its record. Users of the entry hold a shared lock on it, and its time is the last
 * use ENTRY/root-ID/       its files, which never change. An entry that is made again gets another ID
 *   ENTRY/names/         see image_names.h
 *   drafts/              entries that are being made or removed
 *
 * An entry appears and disappears by one rename, so nobody sees half of one. The links in a root are the
 * image's own and may point anywhere: never follow one on the host. */
#pragma once

#include <glib.h>

typedef struct {
    char *folder; /* the entry */
    char *root;
    char *digest;
    char *setup;       /* the script's hash; NULL for an image as it was pulled */
    GStrv environment; /* the image's variables, as "NAME=VALUE" */
    gint64 size;       /* bytes on the disk */
    gint64 used;       /* milliseconds since 1970 */
    int record;        /* the open file that carries the lock */
} KeptImage;

/* The entry, or NULL. This counts as a use, and nothing removes the entry until the result is freed. It does
 * not check who asks: image_get does. */
KeptImage *image_store_find(const char *store, const char *digest, const char *setup);
/* The same by the path of a root. Quick enough for the daemon's main loop. */
KeptImage *image_store_hold(const char *root);
void kept_image_free(KeptImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeptImage, kept_image_free)

/* Every entry as a KeptImage, each image before its setup layers. These are neither held nor marked as used.
 */
GPtrArray *image_store_list(const char *store);
/* Removes an entry of that list. One that is held is a HEDDLE_ERROR_CONFLICT. */
gboolean image_store_remove(const char *store, const KeptImage *image, GError **error);
/* Removes what killed processes left, the entries unused for `max_seconds`, and the least recently used until
 * the rest fit `max_bytes`. Either may be 0, for no limit. Held entries stay. Returns the number of entries
 * removed, and adds their size to `bytes` unless that is NULL. */
guint image_store_prune(const char *store, gint64 max_seconds, gint64 max_bytes, gint64 *bytes);

/* An entry that is being made. */
typedef struct {
    char *folder; /* starts empty, and becomes the entry */
    char *root;   /* a path in `folder`, where the caller puts the files */
    char *store, *digest, *setup, *lock_path;
    int lock;
} ImageDraft;

/* Waits for any other process that is making this entry, so look for the entry again afterwards. */
ImageDraft *image_draft_begin(const char *store, const char *digest, const char *setup, GError **error);
/* Applies image_root_finish, syncs the files, and makes them the entry. A root of more than `max_bytes` is a
 * HEDDLE_ERROR_TOO_LARGE. */
KeptImage *image_draft_commit(ImageDraft *draft, char *const *environment, gint64 max_bytes, GError **error);
/* Removes what was not committed. */
void image_draft_free(ImageDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageDraft, image_draft_free)
