/* Takes builds from the database and runs them to their end, on the default main loop. `heddle run` and
 * `heddle serve` both use it. */
#pragma once

#include "daemon/scheduler/janitor.h"
#include "daemon/scheduler/scheduler_settings.h"

typedef struct Scheduler Scheduler;

/* Fails if the configuration asks for a sandbox and none can be made. */
Scheduler *scheduler_new(const SchedulerSettings *settings, GError **error);
/* Stops all running jobs, and runs the main loop until they have ended. Their builds stay in the queue. */
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)

/* Starts no more jobs, and reports CHANGE_DRAINED once the running cells have ended. */
void scheduler_drain(Scheduler *scheduler);

/* Any thread may call the functions below. */

/* Tells the scheduler that the queue has changed. */
void scheduler_wake(Scheduler *scheduler);
Janitor *scheduler_janitor(const Scheduler *scheduler);
/* How many jobs hold a slot. */
int scheduler_count_jobs(const Scheduler *scheduler);
/* Why no job can start, or NULL. The caller frees it. */
char *scheduler_explain_pause(const Scheduler *scheduler);
