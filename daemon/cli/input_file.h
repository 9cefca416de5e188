/* Reads the small files that commands take as input. */
#pragma once

#include <glib.h>

/* Returns the text of the file, or of standard input if `path` is NULL. Reads up to one byte past `limit`, so
 * that the caller can tell that the file is too large. The caller frees the text. */
char *input_file_read(const char *path, gsize limit, gsize *length, GError **error);
