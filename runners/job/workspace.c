#include "runners/job/workspace.h"

#include "matrix/model/error.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A cp that outlived its job would write into a folder that has already been cleared. */
static void end_with_parent(G_GNUC_UNUSED gpointer context)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static gboolean run_tool(const char **line, GError **error)
{
    g_autofree char *error_text = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)line, NULL, G_SPAWN_SEARCH_PATH, end_with_parent, NULL, NULL,
                      &error_text, &status, error))
        return FALSE;
    return status == 0 ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%.*s", (int)strcspn(error_text, "\n"), error_text);
}

gboolean workspace_copy_anything(const char *from, const char *to, GError **error)
{
    return run_tool((const char *[]){"cp", "-a", "--reflink=auto", "-T", "--", from, to, NULL}, error);
}

gboolean workspace_copy(const char *seed, const char *workspace, GError **error)
{
    if (workspace_copy_anything(seed, workspace, error))
        return TRUE;
    g_prefix_error(error, "the checkout could not be copied: ");
    return FALSE;
}

void workspace_remove(const char *folder)
{
    /* Starting rm costs more than most removals, but only rm handles paths of any length. */
    fs_remove(folder, NULL);
    struct stat status;
    if (lstat(folder, &status) != 0 && errno == ENOENT)
        return;
    const char *removal[] = {"rm", "-rf", "--", folder, NULL};
    if (!run_tool(removal, NULL)) {
        run_tool((const char *[]){"chmod", "-R", "u+rwX", "--", folder, NULL}, NULL);
        run_tool(removal, NULL);
    }
}

gboolean workspace_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot make %s: %s", path, g_strerror(errno));
}

char *workspace_resolve(const char *folder, const char *name, GError **error)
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

char *workspace_read(const char *folder, const char *name, gsize limit, gsize *length, GError **error)
{
    g_autofree char *path = workspace_resolve(folder, name, error);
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
