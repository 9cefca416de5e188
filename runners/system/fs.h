/* File system helpers. The caller frees the strings that they return. */
#pragma once

#include <glib.h>

/* Whether folder/relative exists, following symlinks. */
gboolean fs_exists(const char *folder, const char *relative);
/* The paths in the folder that match a shell pattern, in version order. Only the pattern has wildcards. */
GStrv fs_glob(const char *folder, const char *pattern);
/* Whether the path is the folder or lies below it. Neither may hold a symlink. */
gboolean fs_contains(const char *folder, const char *path);

/* Makes the folder and its parents. */
gboolean fs_make_folder(const char *folder, GError **error);
/* Makes folder/relative a symlink with this text, unless something has that name. */
gboolean fs_symlink(const char *folder, const char *relative, const char *text, GError **error);
/* Merges what matches in `source` into folder/relative, as hard links or else copies, and keeps existing
 * files. A symlink within its own folder stays a symlink. Any other symlink is followed, and a dangling one
 * is left out. */
gboolean fs_copy(const char *source, const char *pattern, const char *folder, const char *relative,
                 GError **error);
/* Removes the path and all below it, following no symlink. */
gboolean fs_remove(const char *path, GError **error);
/* Sets an error from errno, "cannot VERB PATH: ...", and returns FALSE. */
gboolean fs_fail(GError **error, const char *verb, const char *path);
