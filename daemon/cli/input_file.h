/* The small files that commands read whole. */
#pragma once

#include <glib.h>

/* The text of the file, or with NULL of standard input, up to one byte past the limit: enough to refuse it.
 * The caller frees it. */
char *input_file_read(const char *path, gsize limit, gsize *length, GError **error);
