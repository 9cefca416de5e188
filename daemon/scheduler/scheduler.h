/* Takes builds from the database and sees them through, on the default main loop. `heddle run` and `heddle
 * serve` both use it. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/scheduler/janitor.h"

typedef enum {
    CHANGE_BUILD_STARTED,
    CHANGE_BUILD_PLANNED,
    CHANGE_CELL_STARTED,
    CHANGE_CELL_FINISHED,
    CHANGE_BUILD_FINISHED,
    CHANGE_PAUSED,  /* the database or the disk failed; builds are put back and tried again later */
    CHANGE_RESUMED, /* the disk has room again */
    CHANGE_DRAINED, /* see scheduler_drain */
} SchedulerChangeKind;

/* Told once it is committed. */
typedef struct {
    SchedulerChangeKind kind;
    gint64 build;
    gint64 cell;         /* or 0 */
    const GError *error; /* the trouble, or why a finished build could not be prepared; else NULL */
} SchedulerChange;

typedef struct {
    const Config *config;
    Store *store;
    /* For someone at a terminal: their keys and paths may be used, a recipe's limits are not capped, and logs
     * stay plain files. */
    gboolean interactive;
    gboolean no_gpu;
    void (*on_change)(const SchedulerChange *change, gpointer context);
    gpointer context;
} SchedulerSettings;

typedef struct Scheduler Scheduler;

/* Fails if the configuration asks for a sandbox and none can be made. */
Scheduler *scheduler_new(const SchedulerSettings *settings, GError **error);
/* Stops what is running, and turns the main loop until that is gone. Those builds stay in the queue. */
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)

/* Starts nothing more, and tells CHANGE_DRAINED once the cells that are running have ended. */
void scheduler_drain(Scheduler *scheduler);
/* A build is put back only as often as a cell has attempts, as it may be the cause of the trouble. One at a
 * terminal never is, since the working tree may no longer be the one that it has on record. */
gboolean scheduler_may_requeue(const Scheduler *scheduler, gint64 build);
/* Whether a build that has just gone wrong should be put back, since a full disk may be why. Sets `error` if
 * so. */
gboolean scheduler_should_retry_for_disk(const Scheduler *scheduler, gint64 build, GError **error);

/* Any thread may call what follows. */

/* Tells it that the queue has changed. */
void scheduler_wake(Scheduler *scheduler);
Janitor *scheduler_janitor(const Scheduler *scheduler);
/* How many hold a slot. */
int scheduler_count_jobs(const Scheduler *scheduler);
/* Why no job can start, or NULL. The caller frees it. */
char *scheduler_explain_pause(const Scheduler *scheduler);
