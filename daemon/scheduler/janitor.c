#include "daemon/scheduler/janitor.h"

#include "daemon/service/change_project.h"
#include "daemon/service/reclassify.h"
#include "daemon/service/retention.h"
#include "daemon/store/logs.h"
#include "matrix/model/text.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/cgroup.h"

struct Janitor {
    Store *store;
    const Config *config;
    GThreadPool *thread;
    int sweep_queued, stopping; /* atomic */
    GMutex stop_lock;           /* no task may be queued once the pool is being freed */
    /* Only the janitor's thread uses the rest. */
    Reclassification reclassification;
};

/* If no member is set, the task is a sweep. */
typedef struct {
    char *folder; /* to remove */
    gint64 cell;  /* whose log to archive */
    gboolean reclassify;
} JanitorTask;

static void archive_log(const Janitor *janitor, gint64 cell)
{
    g_autoptr(GError) error = NULL;
    if (!store_archive_log(janitor->store, cell, &error))
        g_warning("the log of cell %" G_GINT64_FORMAT " stays in the spool for now: %s", cell,
                  error->message);
}

static void enqueue(Janitor *janitor, JanitorTask task)
{
    g_thread_pool_push(janitor->thread, g_memdup2(&task, sizeof task), NULL);
}

/* Works for about a second, and then queues itself behind the other tasks. Each build is saved by itself, so
 * after a stop or a kill the next start goes on with the rest. */
static void reclassify(Janitor *janitor)
{
    Reclassification *work = &janitor->reclassification;
    g_autoptr(GError) error = NULL;
    if (g_atomic_int_get(&janitor->stopping))
        return;
    if (!reclassify_builds(janitor->store, work, &error)) {
        g_warning("the failures of an older version were not all judged again; run `heddle reclassify`: %s",
                  error->message);
        return;
    }
    if (work->done && work->changed > 0)
        g_message("judged the failures of an older version again: %d cell%s changed", work->changed,
                  text_plural(work->changed));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&janitor->stop_lock);
    if (!work->done && !g_atomic_int_get(&janitor->stopping))
        enqueue(janitor, (JanitorTask){.reclassify = TRUE});
}

/* Returns TRUE if rows are left, and a new sweep has been queued behind the other tasks to go on. */
static gboolean remove_history(Janitor *janitor)
{
    g_autoptr(GError) error = NULL;
    gboolean done = FALSE;
    if (!project_remove_history(janitor->store, &done, &error))
        g_warning("a deleted project's history is not all gone, and will be tried again: %s", error->message);
    if (done || error)
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&janitor->stop_lock);
    if (!g_atomic_int_get(&janitor->stopping))
        janitor_sweep(janitor);
    return TRUE;
}

static void sweep(Janitor *janitor)
{
    g_atomic_int_set(&janitor->sweep_queued, FALSE);
    if (remove_history(janitor))
        return;
    cgroup_sweep();
    g_autoptr(GError) error = NULL;
    if (!retention_apply(janitor->store, janitor->config, &janitor->stopping, &error))
        g_warning("retention did not finish, and will be tried again: %s", error->message);
    g_autoptr(GArray) cells = store_list_spool(janitor->store);
    for (guint i = 0; i < cells->len && !g_atomic_int_get(&janitor->stopping); i++)
        archive_log(janitor, g_array_index(cells, gint64, i));
}

static void run_task(gpointer data, gpointer janitor)
{
    g_autofree JanitorTask *task = data;
    g_autofree char *folder = task->folder;
    if (folder)
        workspace_remove(folder);
    else if (task->cell)
        archive_log(janitor, task->cell);
    else if (task->reclassify)
        reclassify(janitor);
    else
        sweep(janitor);
}

Janitor *janitor_new(Store *store, const Config *config)
{
    Janitor *janitor = g_new(Janitor, 1);
    *janitor = (Janitor){
        .store = store, .config = config, .thread = g_thread_pool_new(run_task, janitor, 1, FALSE, NULL)};
    g_mutex_init(&janitor->stop_lock);
    return janitor;
}

void janitor_free(Janitor *janitor)
{
    g_mutex_lock(&janitor->stop_lock);
    g_atomic_int_set(&janitor->stopping, TRUE);
    g_mutex_unlock(&janitor->stop_lock);
    g_thread_pool_free(janitor->thread, FALSE, TRUE);
    g_mutex_clear(&janitor->stop_lock);
    g_free(janitor);
}

void janitor_remove_folder(Janitor *janitor, const char *folder)
{
    enqueue(janitor, (JanitorTask){.folder = g_strdup(folder)});
}

void janitor_archive_log(Janitor *janitor, gint64 cell)
{
    enqueue(janitor, (JanitorTask){.cell = cell});
}

void janitor_sweep(Janitor *janitor)
{
    if (g_atomic_int_compare_and_exchange(&janitor->sweep_queued, FALSE, TRUE))
        enqueue(janitor, (JanitorTask){0});
}

void janitor_reclassify(Janitor *janitor)
{
    enqueue(janitor, (JanitorTask){.reclassify = TRUE});
}
