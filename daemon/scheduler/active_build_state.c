#include "daemon/scheduler/active_build_state.h"

#include "matrix/model/each.h"

void active_build_notify(const ActiveBuild *active, SchedulerChangeKind kind, gint64 cell,
                         const GError *error)
{
    const SchedulerSettings *settings = &active->shared->settings;
    settings->on_change(&(SchedulerChange){kind, active->id, cell, error}, settings->context);
}

static void stop_everything(ActiveBuild *active)
{
    cell_queue_clear(active->waiting);
    fetch_queue_clear(active->fetches);
    active->publish = PUBLISH_PHASE_NONE;
    active->awaited = 0;
    if (active->preparation)
        worker_stop(active->preparation);
    EACH (const RunningJob, job, active->jobs)
        worker_stop(job->worker);
    EACH (const RunningJob, job, active->gpu_phases)
        gpu_phase_stop(job->gpu_phase);
}

void active_build_requeue(ActiveBuild *active)
{
    active->state = ACTIVE_REQUEUED;
    stop_everything(active);
}

void active_build_cancel(ActiveBuild *active, const char *reason)
{
    if (!active->cancel_reason)
        active->cancel_reason = g_strdup(reason);
    active->state = transition_on_cancel(active->state);
    stop_everything(active);
}

void active_build_requeue_on_error(ActiveBuild *active, const GError *error)
{
    active_build_requeue(active);
    active_build_notify(active, CHANGE_PAUSED, 0, error);
}

void active_build_retry_after_crash(ActiveBuild *active, const GError *failure)
{
    if (worker_has_died(failure) && active->may_requeue)
        active_build_requeue_on_error(active, failure);
}

gboolean active_build_is_idle(const ActiveBuild *active)
{
    return !active->preparation && !active->awaited && !active->recording && active->jobs->len == 0 &&
           active->gpu_phases->len == 0 && active->benchmarks->len == 0 &&
           cell_queue_count(active->waiting) == 0 && fetch_queue_count(active->fetches) == 0;
}

gboolean active_build_is_stopping(const ActiveBuild *active)
{
    return active->state != ACTIVE_RUNNING;
}

gboolean active_build_should_retry_for_disk(const ActiveBuild *active, GError **error)
{
    return active->may_requeue && !scheduler_context_has_disk(active->shared, error);
}
