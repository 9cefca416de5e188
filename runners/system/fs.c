#include "runners/system/fs.h"

#include "matrix/model/error.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <gio/gio.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

gboolean fs_exists(const char *folder, const char *relative)
{
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

GStrv fs_glob(const char *folder, const char *pattern)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    for (const char *at = folder; *at; at++)
        g_string_append_printf(whole, strchr("\\*?[{", *at) ? "\\%c" : "%c", *at);
    g_string_append_printf(whole, "%s%s", g_str_has_suffix(folder, "/") ? "" : "/", pattern);

    glob_t found = {0};
    if (glob(whole->str, GLOB_BRACE | GLOB_NOSORT, NULL, &found) != 0)
        return g_new0(char *, 1);
    qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), compare_versions);
    GStrv paths = g_strdupv(found.gl_pathv);
    globfree(&found);
    return paths;
}

gboolean fs_contains(const char *folder, const char *path)
{
    gsize length = strlen(folder);
    return strncmp(folder, path, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

gboolean fs_fail(GError **error, const char *verb, const char *path)
{
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

gboolean fs_make_folder(const char *folder, GError **error)
{
    return g_mkdir_with_parents(folder, 0755) == 0 || fs_fail(error, "make", folder);
}

gboolean fs_symlink(const char *folder, const char *relative, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    return fs_make_folder(parent, error) &&
           (symlink(text, path) == 0 || errno == EEXIST || fs_fail(error, "make", path));
}

static gboolean copy_file(const char *from, const char *to, GError **error)
{
    if (g_file_test(to, G_FILE_TEST_EXISTS) || linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0)
        return TRUE;
    g_autoptr(GFile) source = g_file_new_for_path(from);
    g_autoptr(GFile) copy = g_file_new_for_path(to);
    return g_file_copy(source, copy, G_FILE_COPY_NONE, NULL, NULL, NULL, error);
}

gboolean fs_copy(const char *source, const char *pattern, const char *folder, const char *relative,
                 GError **error)
{
    g_autofree char *destination = g_build_filename(folder, relative, NULL);
    g_auto(GStrv) paths = fs_glob(source, pattern);
    gboolean done = fs_make_folder(destination, error);
    for (char **path = paths; *path && done; path++) {
        const char *name = strrchr(*path, '/') + 1;
        g_autofree char *text = g_file_read_link(*path, NULL);
        g_autofree char *to = g_build_filename(destination, name, NULL);
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            continue;
        if (text && !strchr(text, '/'))
            done = fs_symlink(destination, name, text, error);
        else if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            done = fs_copy(*path, "*", destination, name, error);
        else
            done = copy_file(*path, to, error);
    }
    return done;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *position)
{
    return remove(path);
}

gboolean fs_remove(const char *path, GError **error)
{
    return nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           fs_fail(error, "remove", path);
}
