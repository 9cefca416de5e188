/* The state of a build that the scheduler is working on, and the ways to stop the build. */
#pragma once

#include "daemon/scheduler/cell_queue.h"
#include "daemon/scheduler/fetch_queue.h"
#include "daemon/scheduler/gpu_phase.h"
#include "daemon/scheduler/transitions.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/projects.h"
#include "matrix/model/paths_check.h"
#include "matrix/plan/cell_order.h"
#include "runners/job/prepare/prepare.h"

typedef struct BenchmarkPhase BenchmarkPhase;

typedef enum {
    PUBLISH_PHASE_NONE, /* no publish step is still to start */
    PUBLISH_PHASE_AFTER_CELLS,
    PUBLISH_PHASE_READY, /* it waits for a slot on this machine */
} PublishPhase;

typedef struct {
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
    PathsCheck *paths_check; /* comes before the preparation, if the build may be carried; or NULL */
    gint64 awaited;          /* the build whose verdict it waits for, or 0 */
    gboolean carried;        /* it has ended with another build's verdict */
    Prepared *prepared;
    GPtrArray *images; /* KeptImage: held, so that nothing removes them before the build ends */
    GStrv secrets;
    GError *prepare_error;     /* why it could not be prepared */
    Source *unprepared_source; /* set if a failed preparation got as far as the checkout */

    Build *planned; /* the build as stored after planning; owns the waiting cells */
    CellQueue *waiting;
    FetchQueue *fetches;          /* their cells join `waiting` when they pass */
    GPtrArray *jobs;              /* RunningJob: those that hold a slot, on this machine or in a pool */
    GPtrArray *gpu_phases;        /* RunningJob */
    int recording;                /* how many tasks the recorder has for it */
    GPtrArray *benchmarks;        /* BenchmarkPhase */
    GHashTable *sms_without_card; /* the values of sm for which a benchmark found no card */
    PublishPhase publish;

    ActiveState state;
    gboolean verdict_saved;
    char *cancel_reason;
    gboolean may_requeue; /* after an error; see transition_may_requeue */
} ActiveBuild;

typedef struct {
    ActiveBuild *active;
    const Cell *cell;         /* NULL for a fetch, a publish step or a job of a benchmark */
    Fetch *fetch;             /* NULL unless it is a fetch */
    Pool *pool;               /* NULL on this machine */
    Job request;              /* owns `workspace`, `log`, `artifacts` and `benchmark`; borrows the rest */
    Worker *worker;           /* runs the fetch or build job */
    GpuPhase *gpu_phase;      /* follows the build job, if that ended with NEXT_GPU_TEST */
    Recipe *recipe;           /* the cell's own, once it has a GPU phase or has passed */
    gboolean is_last_attempt; /* of the cell */
    char *benchmark_folder;   /* where the cell keeps the sides of its benchmark, or NULL */
    gint64 memory;            /* the forecast, in bytes */
} RunningJob;

void active_build_notify(const ActiveBuild *active, SchedulerChangeKind kind, gint64 cell,
                         const GError *error);
void active_build_cancel(ActiveBuild *active, const char *reason);
/* Stops the build's processes, and leaves the build in the queue to run later. */
void active_build_requeue(ActiveBuild *active);
/* Requeues the build, and reports the error as CHANGE_PAUSED. */
void active_build_requeue_on_error(ActiveBuild *active, const GError *error);
/* For a checkout or a fetch that gave no answer. If the worker died, the seed may be incomplete. The build is
 * then requeued to start again, if it has attempts left. */
void active_build_retry_after_crash(ActiveBuild *active, const GError *failure);
/* Whether no checkout, fetch or cell is running, still to start, or still to be saved. */
gboolean active_build_is_idle(const ActiveBuild *active);
gboolean active_build_is_stopping(const ActiveBuild *active);
/* Whether a build that has just gone wrong should be requeued, because a full disk may be the cause. Sets
 * `error` if so. */
gboolean active_build_should_retry_for_disk(const ActiveBuild *active, GError **error);
