#include "daemon/cli/backup_temp_folder.h"

#include "daemon/store/store.h"
#include "runners/job/workspace.h"
#include "runners/system/fs.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* The suffix is long, so that it does not match a name that someone gave to a finished backup. */
#define SUFFIX ".partial-heddle-draft-"

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* A backup locks its folder before it copies the database. A folder with no database may therefore belong to
 * a backup that is just starting. */
static void remove_abandoned(const char *parent)
{
    g_auto(GStrv) temp_folders = fs_glob(parent, "*" SUFFIX "??????");
    for (GStrv path = temp_folders; *path; path++) {
        int lock = fs_exists(*path, DATABASE_FILE) ? open_folder(*path) : -1;
        if (lock < 0)
            continue;
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            workspace_remove(*path);
        close(lock);
    }
}

/* Keeps the cleaner alive after Ctrl-C, or a signal to the backup's process group. */
static void leave_session(G_GNUC_UNUSED gpointer context)
{
    setsid();
}

BackupTempFolder *backup_temp_folder_new(const char *target, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(target);
    remove_abandoned(parent);
    g_autofree char *path = g_strconcat(target, SUFFIX "XXXXXX", NULL);
    if (!g_mkdtemp(path)) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "cannot make %s: %s", target, g_strerror(errno));
        return NULL;
    }
    BackupTempFolder temp_folder = {0};
    char *line[] = {"/bin/sh", "-c", "read -r _; exec rm -rf -- \"$0\"", path, NULL};
    if (!g_spawn_async_with_pipes(NULL, line, NULL, G_SPAWN_DO_NOT_REAP_CHILD, leave_session, NULL,
                                  &temp_folder.cleaner, &temp_folder.pipe, NULL, NULL, error)) {
        rmdir(path);
        return NULL;
    }
    /* If the file system cannot lock folders, no other backup can lock this folder either, so none removes
     * it. */
    temp_folder.lock = open_folder(path);
    flock(temp_folder.lock, LOCK_EX);
    temp_folder.path = g_steal_pointer(&path);
    return g_memdup2(&temp_folder, sizeof temp_folder);
}

void backup_temp_folder_free(BackupTempFolder *temp_folder)
{
    close(temp_folder->pipe);
    waitpid(temp_folder->cleaner, NULL, 0);
    close(temp_folder->lock);
    g_free(temp_folder->path);
    g_free(temp_folder);
}
