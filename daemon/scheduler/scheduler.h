/* Takes builds from the database and runs them to their end, on the default main loop. `heddle run` and
 * `heddle serve` both use it. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/scheduler/janitor.h"

typedef enum {
    CHANGE_BUILD_STARTED,
    CHANGE_BUILD_PLANNED,
    CHANGE_CELL_STARTED,
    CHANGE_CELL_FINISHED,
    CHANGE_BUILD_FINISHED,
    CHANGE_PAUSED,  /* the database or the disk failed; builds are requeued and tried again later */
    CHANGE_RESUMED, /* the disk has room again */
    CHANGE_DRAINED, /* see scheduler_drain */
} SchedulerChangeKind;

/* A change is reported after it is committed. */
typedef struct {
    SchedulerChangeKind kind;
    gint64 build;
    gint64 cell;         /* or 0 */
    const GError *error; /* why it paused, or why a finished build could not be prepared; else NULL */
} SchedulerChange;

typedef struct {
    const Config *config;
    Store *store;
    /* Set for a user at a terminal. The user's keys and paths may be used, a recipe's limits are not capped,
     * and logs stay plain files. */
    gboolean interactive;
    gboolean no_gpu;
    void (*on_change)(const SchedulerChange *change, gpointer context);
    gpointer context;
} SchedulerSettings;

typedef struct Scheduler Scheduler;

/* Fails if the configuration asks for a sandbox and none can be made. */
Scheduler *scheduler_new(const SchedulerSettings *settings, GError **error);
/* Stops all running jobs, and runs the main loop until they have ended. Their builds stay in the queue. */
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)

/* Starts no more jobs, and reports CHANGE_DRAINED once the running cells have ended. */
void scheduler_drain(Scheduler *scheduler);
/* Whether the build may be requeued after an error. The build may itself be the cause, so it gets only as
 * many attempts as a cell. An interactive build is never requeued, since the working tree may have changed
 * since it was recorded. */
gboolean scheduler_may_requeue(const Scheduler *scheduler, gint64 build);
/* Whether a build that has just gone wrong should be requeued, because a full disk may be the cause. Sets
 * `error` if so. */
gboolean scheduler_should_retry_for_disk(const Scheduler *scheduler, gint64 build, GError **error);

/* Any thread may call the functions below. */

/* Tells the scheduler that the queue has changed. */
void scheduler_wake(Scheduler *scheduler);
Janitor *scheduler_janitor(const Scheduler *scheduler);
/* How many jobs hold a slot. */
int scheduler_count_jobs(const Scheduler *scheduler);
/* Why no job can start, or NULL. The caller frees it. */
char *scheduler_explain_pause(const Scheduler *scheduler);
