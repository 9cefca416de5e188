/* Reads files in a folder that anyone may have written, such as a checkout. A symlink that leads out of the
 * folder is refused. A file that is not there is HEDDLE_ERROR_NOT_FOUND. The caller frees the results. */
#pragma once

#include <glib.h>

/* The absolute path of `name`, with symlinks resolved. */
char *untrusted_folder_resolve(const char *folder, const char *name, GError **error);
/* Reads a regular file of at most `limit` bytes. */
char *untrusted_folder_read(const char *folder, const char *name, gsize limit, gsize *length, GError **error);
