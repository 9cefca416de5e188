#include "runners/job/workspace.h"

#include "matrix/model/error.h"
#include "runners/system/file_tree.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define STEP_UMASK 022

gboolean workspace_copy(const char *seed, const char *workspace, GError **error)
{
    if (workspace_make_root(workspace, error) && file_tree_copy(seed, workspace, error))
        return TRUE;
    g_prefix_error(error, "the checkout could not be copied: ");
    return FALSE;
}

void workspace_remove(const char *folder)
{
    file_tree_remove(folder);
}

gboolean workspace_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot make %s: %s", path, g_strerror(errno));
}

gboolean workspace_make_root(const char *path, GError **error)
{
    if (!workspace_make_folder(path, error))
        return FALSE;
    /* These fail only where there is no ACL to remove. */
    removexattr(path, "system.posix_acl_default");
    removexattr(path, "system.posix_acl_access");
    /* This clears the setgid bit. */
    return chmod(path, 0700) == 0 || fs_fail(error, "set the mode of", path);
}

gboolean workspace_reset_modes(const char *folder, GError **error)
{
    mode_t mask = umask(STEP_UMASK);
    umask(mask);
    if (mask == STEP_UMASK)
        return TRUE;
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return fs_fail(error, "read", folder);
    gboolean done = TRUE;
    for (const FTSENT *entry; done && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_D)
            continue;
        mode_t mode = entry->fts_statp->st_mode & ALLPERMS, shared = mode & (S_IRUSR | S_IXUSR);
        mode_t wanted = (mode & S_IRWXU) | shared >> 3 | shared >> 6;
        done = mode == wanted || chmod(entry->fts_path, wanted) == 0 ||
               fs_fail(error, "set the mode of", entry->fts_path);
    }
    fts_close(walk);
    return done;
}
