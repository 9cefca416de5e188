#include "runners/checkout/commit_files.h"

#include <limits.h>
#include <string.h>

/* As in Linux. */
#define MAX_LINKS 40

static char *read_blob(const git_tree *top, const git_tree_entry *entry, gsize limit)
{
    g_autoptr(git_object) object = NULL;
    if (git_tree_entry_type(entry) != GIT_OBJECT_BLOB ||
        git_tree_entry_to_object(&object, git_tree_owner(top), entry) < 0)
        return NULL;
    const char *text = git_blob_rawcontent((git_blob *)object);
    git_object_size_t size = git_blob_rawsize((git_blob *)object);
    return size <= limit && !memchr(text, 0, size) ? g_strndup(text, size) : NULL;
}

static void drop_last_name(GString *path)
{
    const char *slash = strrchr(path->str, '/');
    g_string_truncate(path, slash ? slash - path->str : 0);
}

/* The part of `path` that lies in the commit, or NULL. */
static const char *below(const char *mount, const char *path)
{
    return g_str_has_prefix(path, mount) && path[strlen(mount)] == '/' ? path + strlen(mount) + 1 : NULL;
}

char *commit_files_follow(const git_tree *top, const char *path, const char *mount)
{
    const char *start = mount ? mount : "";
    g_autoptr(GString) done = g_string_new(start), rest = g_string_new(path);
    for (int links = 0; rest->len > 0;) {
        g_autofree char *name = g_strndup(rest->str, strcspn(rest->str, "/"));
        g_string_erase(rest, 0, (gssize)MIN(strlen(name) + 1, rest->len));
        if (g_str_equal(name, "..") && done->len == 0 && !mount)
            return NULL;
        if (g_str_equal(name, ".."))
            drop_last_name(done);
        if (!*name || g_str_equal(name, ".") || g_str_equal(name, ".."))
            continue;

        g_string_append_printf(done, "/%s", name);
        const char *inside = below(start, done->str);
        g_autoptr(git_tree_entry) step = NULL;
        if (!inside || git_tree_entry_bypath(&step, top, inside) < 0) {
            if (mount)
                continue;
            return NULL;
        }
        if (git_tree_entry_filemode(step) == GIT_FILEMODE_COMMIT)
            break;
        if (git_tree_entry_filemode(step) != GIT_FILEMODE_LINK)
            continue;
        g_autofree char *target = read_blob(top, step, PATH_MAX);
        if (!target || (target[0] == '/' && !mount) || ++links > MAX_LINKS)
            return NULL;
        drop_last_name(done);
        if (target[0] == '/')
            g_string_truncate(done, 0);
        g_string_prepend(g_string_prepend_c(rest, '/'), target);
    }
    if (g_str_equal(done->str, start) || below(done->str, start))
        return g_strdup("");
    const char *inside = below(start, done->str);
    g_autoptr(git_tree_entry) end = NULL;
    return inside && git_tree_entry_bypath(&end, top, inside) == 0 ? g_strdup(inside) : NULL;
}

git_tree_entry *commit_files_resolve(const git_tree *top, const char *path, const char *mount)
{
    g_autofree char *target = commit_files_follow(top, path, mount);
    git_tree_entry *entry = NULL;
    return target && *target && git_tree_entry_bypath(&entry, top, target) == 0 ? entry : NULL;
}

char *commit_files_read(const git_tree *top, const char *path, gsize limit)
{
    g_autoptr(git_tree_entry) entry = commit_files_resolve(top, path, NULL);
    g_autofree char *text = entry ? read_blob(top, entry, limit) : NULL;
    return text && g_utf8_validate(text, -1, NULL) ? g_steal_pointer(&text) : NULL;
}
