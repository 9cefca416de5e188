/* Downloads one file. */
#pragma once

#include <glib.h>

/* Downloads the URL to `path` and returns the file's SHA-256, which the caller frees. Shows progress if
 * `label` is set. A file that the server does not have is HEDDLE_ERROR_NOT_FOUND. */
char *download(const char *url, const char *path, gint64 max_bytes, const char *label, GError **error);
/* The URL without a user or a password, for messages. The caller frees it. */
char *download_public_url(const char *url);
