#include "runners/system/untrusted_folder.h"

#include "matrix/model/error.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

char *untrusted_folder_resolve(const char *folder, const char *name, GError **error)
{
    g_autofree char *top = realpath(folder, NULL);
    g_autofree char *joined = g_build_filename(folder, name, NULL);
    g_autofree char *path = top ? realpath(joined, NULL) : NULL;
    if (!path)
        heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "%s: %s", name, g_strerror(errno));
    else if (!fs_contains(top, path))
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s leads out of the checkout", name);
    else
        return g_steal_pointer(&path);
    return NULL;
}

char *untrusted_folder_read(const char *folder, const char *name, gsize limit, gsize *length, GError **error)
{
    g_autofree char *path = untrusted_folder_resolve(folder, name, error);
    if (!path)
        return NULL;
    struct stat status;
    char *text = NULL;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s is not a file", name);
    else if ((gsize)status.st_size > limit)
        heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "%s is larger than the limit of %zu KiB", name,
                    limit / 1024);
    else
        g_file_get_contents(path, &text, length, error);
    return text;
}
