#include "daemon/cli/input_file.h"

#include "matrix/model/error.h"

#include <errno.h>
#include <stdio.h>

char *input_file_read(const char *path, gsize limit, gsize *length, GError **error)
{
    FILE *file = path ? fopen(path, "re") : stdin;
    g_autofree char *text = g_malloc0(limit + 2);
    *length = file ? fread(text, 1, limit + 1, file) : 0;
    gboolean read = file && !ferror(file);
    if (!read)
        heddle_fail(error, HEDDLE_ERROR_USAGE, "cannot read %s: %s", path ? path : "the input",
                    g_strerror(errno));
    if (file && path)
        fclose(file);
    return read ? g_steal_pointer(&text) : NULL;
}
