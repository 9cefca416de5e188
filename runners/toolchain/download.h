/* Fetches one file. */
#pragma once

#include <glib.h>

/* Writes what the URL holds to `path` and returns its SHA-256, which the caller frees. With a `label`,
 * progress is shown. What the server does not have is a HEDDLE_ERROR_NOT_FOUND. */
char *download(const char *url, const char *path, gint64 max_bytes, const char *label, GError **error);
/* The URL without a user or a password, for messages. The caller frees it. */
char *download_public_url(const char *url);
