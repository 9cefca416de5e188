#include "daemon/cli/home_lock.h"

#include "daemon/scheduler/disk_space.h"
#include "runners/job/workspace.h"
#include "runners/system/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define MAX_WAIT_SECONDS 60
#define TRY_EVERY_MS 10

static int open_lock(const char *home, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(home, name, NULL);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot write %s: %s", path, g_strerror(errno));
    return lock;
}

/* Workers inherit the daemon's descriptor, so the lock is free once the last worker has ended. */
static void wait_for_old_workers(int lock)
{
    gint64 deadline = g_get_monotonic_time() + MAX_WAIT_SECONDS * G_TIME_SPAN_SECOND;
    for (int tries = 0; flock(lock, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (tries == 0)
            g_message("waiting for the workers of the last daemon to end");
        if (g_get_monotonic_time() > deadline) {
            g_warning("some still run after %d s; going on beside them", MAX_WAIT_SECONDS);
            break;
        }
        g_usleep(TRY_EVERY_MS * G_TIME_SPAN_MILLISECOND);
    }
    flock(lock, LOCK_SH | LOCK_NB);
}

static gboolean take_locks(const char *home, GError **error)
{
    int own = workspace_make_folder(home, error) ? open_lock(home, "daemon.lock", error) : -1;
    if (own < 0)
        return FALSE;
    /* Unlike a flock lock, a lockf lock is not held by a child that is between fork and exec. */
    if (lockf(own, F_TLOCK, 0) != 0)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "a daemon already runs in %s; stop it, or set another HEDDLE_HOME", home);
    int shared = open_lock(home, "workers.lock", error);
    if (shared < 0)
        return FALSE;
    wait_for_old_workers(shared);
    worker_inherit_fd(shared);
    return TRUE;
}

Store *home_lock_open_store(const Config *config, GError **error)
{
    if (!take_locks(config->home, error))
        return NULL;
    /* The janitor normally empties the work folder. That is too late if the last daemon's files fill the
     * disk, so that the store cannot open. */
    g_autofree char *work = g_build_filename(config->home, WORK_FOLDER, NULL);
    if (!disk_space_check(config, NULL))
        workspace_remove(work);
    g_autoptr(GError) shortage = NULL;
    Store *store = store_open(config->home, STORE_DURABLE, error);
    if (!store && !disk_space_check(config, &shortage))
        g_prefix_error(error, "%s; ", shortage->message);
    return store;
}
