/* Copies and hashes files of any size without holding them in memory. */
#pragma once

#include <glib.h>

/* Copies the bytes, but not the mode, of the regular file `from` over `to`, which keeps its mode or is made
 * with `mode`. */
gboolean file_content_copy(const char *from, const char *to, int mode, GError **error);

/* In hexadecimal. The caller frees it. */
char *file_content_sha256(const char *path, GError **error);
