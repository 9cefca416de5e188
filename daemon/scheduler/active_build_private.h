/* The state that active_build.c and active_build_jobs.c share. No other file includes this. */
#pragma once

#include "daemon/scheduler/active_build.h"
#include "daemon/scheduler/cell_queue.h"
#include "daemon/store/projects.h"
#include "matrix/plan/cell_order.h"
#include "runners/job/prepare.h"

struct ActiveBuild {
    const SchedulerContext *shared;
    Store *store;
    gint64 id, project;
    gboolean background;
    char *folder, *seed;
    CacheOptions cache;
    Forecasts *forecasts;

    Worker *preparation; /* while it runs */
    Project *settings;   /* the project and the request, as they were when the preparation began */
    BuildRequest *build_request;
    Prepared *prepared;
    GStrv secrets;
    GError *prepare_error;     /* why it could not be prepared */
    Source *unprepared_source; /* set if a failed preparation got as far as the checkout */

    Build *planned; /* the build as stored after planning; owns the waiting cells */
    CellQueue *waiting;
    gboolean needs_fetch;
    GPtrArray *jobs;       /* RunningJob: those that hold a slot, on this machine or in a pool */
    GPtrArray *gpu_phases; /* RunningJob */

    char *cancel_reason;
    gboolean requeued;
};

void active_build_notify(const ActiveBuild *active, SchedulerChangeKind kind, gint64 cell,
                         const GError *error);
/* Requeues the build, and reports the error as CHANGE_PAUSED. */
void active_build_requeue_on_error(ActiveBuild *active, const GError *error);
/* For a checkout or a fetch that gave no answer. If the worker died, the seed may be incomplete. The build is
 * then requeued to start again, if it has attempts left. */
void active_build_retry_after_crash(ActiveBuild *active, const GError *failure);
gboolean active_build_is_stopping(const ActiveBuild *active);
void active_build_stop_jobs(const ActiveBuild *active);
