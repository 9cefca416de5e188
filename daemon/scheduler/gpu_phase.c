#include "daemon/scheduler/gpu_phase.h"

#include "daemon/scheduler/submit_job.h"
#include "daemon/scheduler/transitions.h"
#include "daemon/store/cells.h"
#include "runners/gpu/lease.h"
#include "runners/job/job_log.h"
#include "runners/sandbox/cgroup.h"

#define CHECK_LEASE_EVERY_MS 250

struct GpuPhase {
    GpuPhaseParams params;
    Job job;          /* owns the members of `gpu`, and borrows the rest from the build job */
    JobResult result; /* of the build job, or else of the last GPU job in which a card faulted */
    GpuRequirements *requirements;
    CardWaiter waiter;
    Worker *worker;    /* while the job runs */
    guint lease_timer; /* while the job may be waiting for another Heddle to release a lease */
    int faults;
    GStrv avoided;        /* the nodes that failed to run the job */
    gint64 blocked_since; /* on the monotonic clock, or 0 */
    char *status;         /* the cell's reason, as last written to the store */
    gboolean stopping;
};

/* A NULL `status` means that the cell no longer waits. */
static void show_status(GpuPhase *phase, const char *status)
{
    if (g_strcmp0(status, phase->status) == 0)
        return;
    g_free(phase->status);
    phase->status = g_strdup(status);
    /* An error is ignored here. Saving the cell's result would fail too, and that error is handled. */
    store_set_cell_reason(phase->params.shared->settings.store, phase->params.cell->id, status, NULL);
}

static void finish(GpuPhase *phase)
{
    const SchedulerContext *shared = phase->params.shared;
    show_status(phase, NULL);
    card_queue_leave(shared->cards, &phase->waiter);
    /* Keep the workspace of an interrupted cell. The cell may be built again in that folder before the
     * janitor has removed it. */
    if (phase->result.outcome.state != CELL_CANCELLED)
        janitor_remove_folder(shared->janitor, phase->job.workspace);
    job_result_finalize_manifest(&phase->result);
    phase->params.done(&phase->result, phase->params.context);
    gpu_options_clear(&phase->job.gpu);
    job_result_clear(&phase->result);
    gpu_requirements_free(phase->requirements);
    g_free(phase->waiter.pool_match.refusal);
    g_strfreev(phase->avoided);
    g_free(phase->status);
    g_free(phase);
}

static void end_as(GpuPhase *phase, CellState state, const char *reason)
{
    job_log_append_note(phase->job.log, reason);
    outcome_set_state(&phase->result.outcome, state, "%s", reason);
    finish(phase);
}

static void finish_without_card(GpuPhase *phase, const char *reason)
{
    if (phase->faults) {
        g_autofree char *note = g_strdup_printf("%s; no other card fits", phase->result.outcome.reason);
        end_as(phase, CELL_ERROR, note);
        return;
    }
    g_autofree char *why = card_waiter_explain_never(&phase->waiter, reason, phase->job.axes);
    job_result_skip_gpu_test(&phase->result, &phase->job, why);
    finish(phase);
}

static void take_result(GpuPhase *phase, const json_t *answer)
{
    job_result_clear(&phase->result);
    job_result_from_json(&phase->result, answer);
}

static void on_job_done(const json_t *answer, const GError *failure, gpointer context)
{
    GpuPhase *phase = context;
    phase->worker = NULL;
    g_clear_handle_id(&phase->lease_timer, g_source_remove);
    if (!answer) {
        g_autofree char *reason = g_strconcat("the GPU job gave no result: ", failure->message, NULL);
        cgroup_sweep();
        end_as(phase, transition_without_answer(JOB_GPU_TEST, worker_has_died(failure), phase->stopping),
               reason);
        return;
    }
    NextAction next_action = job_result_peek_next_action(answer);
    CardWaiter *waiter = &phase->waiter;
    gboolean again =
        waiter->pool && next_action != NEXT_NOTHING
            ? placement_retry(&waiter->pool_match.placement, waiter->pool, answer, &phase->avoided)
            : next_action == NEXT_GPU_TEST || next_action == NEXT_RETRY_ON_OTHER_CARDS;
    if (!again || next_action == NEXT_RETRY_ON_OTHER_CARDS)
        take_result(phase, answer);
    phase->faults += next_action == NEXT_RETRY_ON_OTHER_CARDS;
    switch (transition_after_gpu_job(again, phase->faults, phase->stopping)) {
    case AFTER_GPU_JOB_FINISH:
        finish(phase);
        break;
    case AFTER_GPU_JOB_CANCEL:
        end_as(phase, CELL_CANCELLED, "stopped while it waited for a card");
        break;
    case AFTER_GPU_JOB_WAIT_AGAIN:
        card_queue_wait_again(phase->params.shared->cards, &phase->waiter);
        break;
    }
}

static gboolean on_lease_timer(gpointer context)
{
    GpuPhase *phase = context;
    const GpuOptions *gpu_options = &phase->job.gpu;
    for (GStrv uuid = gpu_options->cards; *uuid; uuid++) {
        LeaseHolder holder = lease_look_up(*uuid);
        g_autofree char *store = holder.store;
        if (holder.cell != gpu_options->cell || g_strcmp0(store, gpu_options->store) != 0)
            return G_SOURCE_CONTINUE;
    }
    show_status(phase, NULL);
    phase->lease_timer = 0;
    return G_SOURCE_REMOVE;
}

static void on_wait(const char *reason, gpointer phase)
{
    show_status(phase, reason);
}

static void start_job(GpuPhase *phase, GStrv cards)
{
    if (phase->status)
        phase->lease_timer = g_timeout_add(CHECK_LEASE_EVERY_MS, on_lease_timer, phase);
    g_strfreev(phase->job.gpu.cards);
    phase->job.gpu.cards = g_strdupv(cards);
    Submission submission = {.pool = phase->waiter.pool,
                             .job = &phase->job,
                             .cards = phase->params.step->gpus,
                             .avoid = phase->avoided};
    phase->worker = submit_job(phase->params.shared, phase->params.project, submission,
                               &(JobCallbacks){on_wait, on_job_done, phase});
    /* One cell fewer waits, so another may be built. */
    scheduler_context_wake(phase->params.shared);
}

static gboolean has_waited_too_long(GpuPhase *phase, gboolean blocked)
{
    gint64 now = g_get_monotonic_time();
    if (!blocked || !phase->blocked_since)
        phase->blocked_since = blocked ? now : 0;
    return blocked && (now - phase->blocked_since) / G_TIME_SPAN_SECOND >=
                          phase->params.shared->settings.config->time_limit;
}

static void on_allocation(const GpuAllocation *allocation, gpointer context)
{
    GpuPhase *phase = context;
    if (has_waited_too_long(phase, allocation->kind == ALLOCATION_BLOCKED)) {
        g_autofree char *reason = g_strconcat(
            "gave up waiting for a card at the time limit (limits.time in config.yml): ", allocation->reason,
            NULL);
        end_as(phase, CELL_ERROR, reason);
    } else if (allocation->kind == ALLOCATION_NEVER) {
        finish_without_card(phase, allocation->reason);
    } else {
        g_autofree char *status =
            allocation->reason ? g_strconcat("waiting for a card: ", allocation->reason, NULL) : NULL;
        show_status(phase, status);
        if (allocation->kind == ALLOCATION_GRANTED)
            start_job(phase, allocation->cards);
    }
}

/* Whatever went wrong in the search for a pass, the tests can still run. */
static void on_pass_searched(const json_t *answer, G_GNUC_UNUSED const GError *failure, gpointer context)
{
    GpuPhase *phase = context;
    phase->worker = NULL;
    if (g_strcmp0(peek_text(json_object_get(answer, "outcome"), "state"), CELL_STATE_NAMES[CELL_PASSED]) ==
        0) {
        take_result(phase, answer);
        finish(phase);
    } else if (phase->stopping) {
        end_as(phase, CELL_CANCELLED, "stopped while it waited for a card");
    } else {
        card_queue_join(phase->params.shared->cards, &phase->waiter);
    }
}

/* A cell whose earlier pass stands need not wait for a card. The GPU job searches again, since a pass may
 * come meanwhile, and only a node knows its own driver. */
static gboolean may_search_before_waiting(const GpuPhase *phase)
{
    return phase->params.step->inputs && phase->job.cache.reuse_cells && phase->job.cache.size &&
           phase->waiter.native && !phase->waiter.pool_match.placement.pools;
}

GpuPhase *gpu_phase_start(const GpuPhaseParams *params, const Job *request, const json_t *answer)
{
    const SchedulerSettings *settings = &params->shared->settings;
    GpuPhase *phase = g_new(GpuPhase, 1);
    *phase = (GpuPhase){.params = *params, .job = *request};
    job_result_from_json(&phase->result, answer);
    phase->job.kind = JOB_GPU_TEST;
    GpuOptions *gpu_options = &phase->job.gpu;
    gpu_options->built = json_incref((json_t *)answer);
    gpu_options->home = g_strdup(settings->config->home);
    gpu_options->allowed = g_strdupv(settings->config->allowed_gpus);
    gpu_options->store = g_strdup(store_folder(settings->store));
    gpu_options->build = params->cell->build;
    gpu_options->cell = params->cell->id;

    phase->requirements = gpu_requirements_new(params->step, params->cell->axes, phase->result.manifest);
    phase->requirements->native_only = request->benchmark.active;
    phase->waiter = (CardWaiter){
        .requirements = phase->requirements,
        .build = params->cell->build,
        .background = params->background,
        .on_allocation = on_allocation,
        .context = phase,
        .benchmark = request->benchmark.active,
    };
    card_waiter_place(&phase->waiter, settings->config, params->cell->axes);
    if (may_search_before_waiting(phase))
        phase->worker = submit_job(params->shared, params->project, (Submission){.job = &phase->job},
                                   &(JobCallbacks){on_wait, on_pass_searched, phase});
    else
        card_queue_join(params->shared->cards, &phase->waiter);
    return phase;
}

gboolean gpu_phase_has_cards(const GpuPhase *phase)
{
    return phase->waiter.granted != NULL;
}

static gboolean on_stopped(gpointer phase)
{
    end_as(phase, CELL_CANCELLED, "stopped while it waited for a card");
    return G_SOURCE_REMOVE;
}

void gpu_phase_stop(GpuPhase *phase)
{
    if (phase->stopping)
        return;
    phase->stopping = TRUE;
    if (phase->worker) {
        worker_stop(phase->worker);
        return;
    }
    card_queue_leave(phase->params.shared->cards, &phase->waiter);
    g_idle_add(on_stopped, phase);
}
