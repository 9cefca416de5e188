#include "runners/backend/remote/job_dir.h"

#include "matrix/model/error.h"
#include "runners/job/workspace.h"
#include "runners/system/fs.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The descriptor that holds the lock, or -1. */
static int lock_folder(const char *path, int how)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || flock(folder, how) == 0)
        return folder;
    close(folder);
    return -1;
}

/* A node has other users, and Heddle runs programs from this folder. */
static gboolean check_owner(const char *folder, const char *key, GError **error)
{
    struct stat status;
    if (lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return TRUE;
    return heddle_fail(
        error, HEDDLE_ERROR_UNAVAILABLE,
        "%s must be a folder, not a link, that only Heddle's user owns and can write; mend it, or "
        "give the pool another `%s`",
        folder, key);
}

static void clear_abandoned(const char *work)
{
    g_autoptr(GDir) entries = g_dir_open(work, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(work, name, NULL);
        int lock = lock_folder(path, LOCK_EX | LOCK_NB);
        if (lock < 0)
            continue;
        workspace_remove(path);
        close(lock);
    }
}

static gboolean create_locked_folder(JobDir *job_dir, GError **error)
{
    /* The path holds the host's name, in case nodes share the folder but not its locks. */
    g_autofree char *work = g_build_filename(job_dir->home, "work", g_get_host_name(), NULL);
    if (!workspace_make_folder(job_dir->home, error) || !check_owner(job_dir->home, "folder", error) ||
        !workspace_make_folder(work, error))
        return FALSE;
    /* Without this lock, one job could remove another job's new folder as abandoned. */
    int work_lock = lock_folder(work, LOCK_EX);
    if (work_lock < 0)
        return fs_fail(error, "lock", work);
    clear_abandoned(work);
    job_dir->folder = g_build_filename(work, "XXXXXX", NULL);
    gboolean made =
        (g_mkdtemp(job_dir->folder) && (job_dir->lock = lock_folder(job_dir->folder, LOCK_EX)) >= 0) ||
        fs_fail(error, "make a folder in", work);
    close(work_lock);
    return made;
}

JobDir *job_dir_new(const char *home, GError **error)
{
    g_autoptr(JobDir) job_dir = g_new(JobDir, 1);
    *job_dir = (JobDir){.home = home ? g_strdup(home) : g_strdup_printf("/var/tmp/heddle-%u", geteuid()),
                        .lock = -1};
    if (!create_locked_folder(job_dir, error))
        return NULL;
    job_dir->log = g_build_filename(job_dir->folder, "log", NULL);
    job_dir->archive = g_build_filename(job_dir->folder, "archive", NULL);
    job_dir->seed = g_build_filename(job_dir->folder, "seed", NULL);
    job_dir->workspace = g_build_filename(job_dir->folder, "workspace", NULL);
    job_dir->artifacts = g_build_filename(job_dir->folder, "artifacts", NULL);
    return g_steal_pointer(&job_dir);
}

char *job_dir_open_shared_cache(const char *cache, GError **error)
{
    /* Heddle removes what it does not use, so it keeps to a folder of its own. */
    g_autofree char *folder = g_build_filename(cache, "heddle-projects", NULL);
    return workspace_make_folder(folder, error) && check_owner(folder, "cache", error) &&
                   (access(folder, W_OK) == 0 || fs_fail(error, "write", folder))
               ? g_steal_pointer(&folder)
               : NULL;
}

void job_dir_free(JobDir *job_dir)
{
    if (job_dir->lock >= 0) {
        workspace_remove(job_dir->folder);
        close(job_dir->lock);
    }
    g_free(job_dir->home);
    g_free(job_dir->folder);
    g_free(job_dir->log);
    g_free(job_dir->archive);
    g_free(job_dir->seed);
    g_free(job_dir->workspace);
    g_free(job_dir->artifacts);
    g_free(job_dir);
}
