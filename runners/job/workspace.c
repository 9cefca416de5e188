#include "runners/job/workspace.h"

#include "matrix/model/error.h"
#include "runners/system/fs.h"
#include "runners/system/spawn.h"

#include <errno.h>
#include <fts.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A cp that outlived its job would write into a folder that has already been cleared. */
static gboolean end_with_parent(G_GNUC_UNUSED gconstpointer context)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

static gboolean run_tool(const char **line, GError **error)
{
    int output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0)
        return fs_fail(error, "start", line[0]);
    const SpawnFile files[] = {{output, STDOUT_FILENO}, {output, STDERR_FILENO}};
    GPid child =
        spawn_start(&(SpawnRequest){line, NULL, files, G_N_ELEMENTS(files), end_with_parent, NULL}, error);
    int status = -1;
    if (child > 0 && (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || status != 0)) {
        char text[3 * PATH_MAX] = "";
        if (pread(output, text, sizeof text - 1, 0) > 0)
            heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%.*s", (int)strcspn(text, "\n"), text);
        else
            heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s failed with no message", line[0]);
    }
    close(output);
    return status == 0;
}

gboolean workspace_copy_anything(const char *from, const char *to, GError **error)
{
    return run_tool((const char *[]){"cp", "-a", "--reflink=auto", "-T", "--", from, to, NULL}, error);
}

gboolean workspace_copy(const char *seed, const char *workspace, GError **error)
{
    if (workspace_make_root(workspace, error) && workspace_copy_anything(seed, workspace, error))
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
