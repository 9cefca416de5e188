#include "daemon/scheduler/active_build_jobs.h"

#include "daemon/scheduler/benchmark_phase.h"
#include "daemon/scheduler/build_settings.h"
#include "daemon/scheduler/publish_phase.h"
#include "daemon/scheduler/save_cell.h"
#include "daemon/scheduler/submit_job.h"
#include "daemon/store/cells.h"
#include "daemon/store/logs.h"
#include "matrix/model/each.h"
#include "runners/job/job_log.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/cgroup.h"

#include <errno.h>
#include <unistd.h>

static void running_job_free(RunningJob *job)
{
    g_free(job->request.workspace);
    g_free(job->request.log);
    g_free(job->request.artifacts);
    benchmark_options_clear(&job->request.benchmark);
    if (job->benchmark_folder)
        janitor_remove_folder(job->active->shared->janitor, job->benchmark_folder);
    g_free(job->benchmark_folder);
    recipe_free(job->recipe);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunningJob, running_job_free)

static JobKind kind_of(const RunningJob *job)
{
    return job->cell ? JOB_BUILD : JOB_FETCH;
}

int active_build_count_ready(const ActiveBuild *active)
{
    return fetch_queue_count(active->fetches) + cell_queue_count(active->waiting) -
           cell_queue_count_held_back(active->waiting);
}

int active_build_count_jobs(const ActiveBuild *active)
{
    return (int)active->jobs->len;
}

Candidate active_build_candidate(const ActiveBuild *active)
{
    /* The fetch and publish steps run on this machine, since nodes often have no network. */
    int online = fetch_queue_count(active->fetches) + (active->publish == PUBLISH_PHASE_READY),
        ready = online + cell_queue_count_local(active->waiting);
    Candidate candidate = {.project = active->project,
                           .ready = ready,
                           .background = active->background,
                           .pools = cell_queue_pools(active->waiting)};
    EACH (const RunningJob, job, active->jobs) {
        candidate.in_pools += job->pool != NULL;
        candidate.running += job->pool == NULL;
        candidate.running_memory += job->memory;
    }
    if (ready && !online) {
        const SchedulerSettings *settings = &active->shared->settings;
        const Cell *next = cell_queue_peek(active->waiting, NULL);
        candidate.next_memory = forecasts_find(active->forecasts, next->axes).peak_memory;
        candidate.memory_limit =
            build_settings_job(settings->config, active->prepared, next->axes, settings->interactive)
                .limits.memory;
    }
    benchmark_phase_add_to_candidate(active, &candidate);
    return candidate;
}

int active_build_count_gpu_phases(const ActiveBuild *active)
{
    return (int)active->gpu_phases->len + benchmark_phase_count_gpu_phases(active);
}

CardBacklog active_build_card_backlog(const ActiveBuild *active)
{
    CardBacklog backlog = {.project = active->project, .background = active->background};
    EACH (const RunningJob, job, active->jobs)
        backlog.building += cell_queue_is_for_card(active->waiting, job->cell);
    EACH (const RunningJob, job, active->gpu_phases)
        backlog.waiting += !gpu_phase_has_cards(job->gpu_phase);
    return backlog;
}

/* If the fetch did not pass, none of its cells can be built. Each then gets the fetch's outcome and log. */
static void finish_fetch(ActiveBuild *active, Fetch *fetch, JobResult *result)
{
    g_autofree char *fetch_log = g_build_filename(fetch->seed, WORKSPACE_FETCH_LOG, NULL);
    Manifest *manifest = g_steal_pointer(&result->manifest);
    /* Cancelling the build has emptied the list. The log of a fetch that hung is still worth keeping. */
    if (active->cancel_reason && result->outcome.state == CELL_CANCELLED)
        EACH (Cell, cell, active->planned->cells)
            if (fetch_queue_find(active->fetches, cell) == fetch)
                g_queue_push_tail(&fetch->cells, cell);
    for (Cell *cell; (cell = g_queue_pop_head(&fetch->cells));) {
        if (result->outcome.state == CELL_PASSED) {
            cell_queue_add(active->waiting, cell);
            continue;
        }
        /* The manifest describes only the cell whose toolchain the fetch used. */
        result->manifest = cell == fetch->toolchain_cell ? manifest : NULL;
        g_autofree char *log = store_spool_path(active->store, cell->id);
        if (link(fetch_log, log) != 0)
            g_debug("cell %" G_GINT64_FORMAT " keeps the log that it has", cell->id);
        save_cell_now(active, cell, result);
    }
    result->manifest = manifest;
}

/* Returns TRUE if the job will run again, because it was interrupted or may have failed on a full disk. */
static gboolean requeue_if_interrupted(const RunningJob *job, CellState state)
{
    ActiveBuild *active = job->active;
    g_autoptr(GError) error = NULL;
    gboolean retry_for_disk = active_build_should_retry_for_disk(active, &error);
    AfterJob next = transition_after_job(kind_of(job), state, active->state, retry_for_disk);
    if (next == AFTER_JOB_RETRY_CELL)
        cell_queue_push_front(active->waiting, job->cell);
    else if (next == AFTER_JOB_REQUEUE_BUILD)
        active_build_requeue(active);
    else if (next == AFTER_JOB_WAIT_FOR_DISK)
        active_build_requeue_on_error(active, error);
    return next != AFTER_JOB_SAVE_RESULT;
}

static void on_final_result(JobResult *result, gpointer context)
{
    g_autoptr(RunningJob) job = context;
    ActiveBuild *active = job->active;
    scheduler_context_wake(active->shared);
    if (requeue_if_interrupted(job, result->outcome.state))
        return;
    if (job->cell && save_cell_is_slow(result))
        save_cell_later(active, job->cell, result);
    else if (job->cell)
        save_cell_now(active, job->cell, result);
    else
        finish_fetch(active, job->fetch, result);
}

static void on_result(JobResult *result, gpointer context)
{
    RunningJob *job = context;
    g_ptr_array_remove(job->active->gpu_phases, job);
    scheduler_context_wake(job->active->shared);
    if (!job->cell || result->outcome.state != CELL_PASSED ||
        !benchmark_phase_start(job, result, on_final_result))
        on_final_result(result, job);
}

/* Returns TRUE if a pool could not run the job, and the cell waits to be tried elsewhere. */
static gboolean try_elsewhere(const RunningJob *job, const json_t *answer)
{
    ActiveBuild *active = job->active;
    if (job_result_peek_next_action(answer) == NEXT_NOTHING || !job->pool)
        return FALSE;
    if (active_build_is_stopping(active))
        return TRUE;
    return cell_queue_retry(active->waiting, job->cell, job->pool, answer);
}

static void on_wait(const char *reason, gpointer context)
{
    const RunningJob *job = context;
    /* An error is ignored here. Saving the cell's result would fail too, and that error is handled. */
    store_set_cell_reason(job->active->store, job->cell->id, reason, NULL);
}

/* A fetch has no row of its own, so the API finds its log through a link. */
static void show_fetch_log(const RunningJob *job, gboolean is_running)
{
    g_autofree char *path = store_fetch_log_path(job->active->store, job->fetch->toolchain_cell->id);
    unlink(path);
    if (is_running && symlink(job->request.log, path) != 0)
        g_debug("cannot make %s: %s", path, g_strerror(errno));
}

static void on_job_done(const json_t *answer, const GError *failure, gpointer context)
{
    RunningJob *job = context;
    ActiveBuild *active = job->active;
    g_ptr_array_remove(active->jobs, job);
    if (job->fetch)
        show_fetch_log(job, FALSE);
    scheduler_context_wake(active->shared);
    if (job_result_peek_next_action(answer) == NEXT_GPU_TEST) {
        job->recipe = recipe_for_cell(active->prepared->recipe, job->cell->axes);
        GpuPhaseParams params = {active->shared,
                                 active->settings->name,
                                 job->cell,
                                 &job->recipe->gpu_test,
                                 active->background,
                                 on_result,
                                 job};
        job->gpu_phase = gpu_phase_start(&params, &job->request, answer);
        g_ptr_array_add(active->gpu_phases, job);
        if (active_build_is_stopping(active))
            gpu_phase_stop(job->gpu_phase);
        return;
    }
    if (try_elsewhere(job, answer)) {
        running_job_free(job);
        return;
    }

    g_auto(JobResult) result;
    job_result_from_json(&result, answer);
    if (!answer && !active_build_is_stopping(active)) {
        cgroup_sweep();
        job_log_append_note(job->request.log, failure->message);
        if (!job->cell)
            active_build_retry_after_crash(active, failure);
    }
    if (!answer)
        outcome_set_state(&result.outcome,
                          transition_without_answer(kind_of(job), worker_has_died(failure),
                                                    active_build_is_stopping(active)),
                          "%s", failure->message);
    else if (!job->cell && result.outcome.state == CELL_CANCELLED && !active_build_is_stopping(active) &&
             !active->may_requeue)
        outcome_set_state(&result.outcome, CELL_ERROR, "Heddle's worker was stopped in the fetch");
    on_result(&result, job);
}

static void launch(RunningJob *running, int cores)
{
    const ActiveBuild *active = running->active;
    JobKind kind = kind_of(running);
    const Cell *cell = running->cell ? running->cell : running->fetch->toolchain_cell;
    const Fetch *fetch = fetch_queue_find(active->fetches, cell);
    const SchedulerSettings *settings = &active->shared->settings;
    Job job = build_settings_job(settings->config, active->prepared, running->cell ? cell->axes : NULL,
                                 settings->interactive);
    job.kind = kind;
    job.source = active->planned->source; /* the stored source still has its ref after a restart */
    job.axes = cell->axes;
    job.inventory = inventory_for_cell(job.inventory, active->prepared->recipe, cell->axes);
    job.seed = fetch ? fetch->seed : active->seed;
    job.seed_from = kind == JOB_FETCH && !g_str_equal(job.seed, active->seed) ? active->seed : NULL;
    job.workspace = g_strdup_printf("%s/%" G_GINT64_FORMAT, active->folder, cell->id);
    job.log = kind == JOB_FETCH ? g_build_filename(job.seed, WORKSPACE_FETCH_LOG, NULL)
                                : store_spool_path(active->store, cell->id);
    job.artifacts = store_artifacts_folder(active->store, cell->id);
    job.cores = cores;
    job.secrets = active->secrets;
    job.cache = active->cache;
    job.cache.self = (ReuseOrigin){active->id, cell->id,
                                   settings->interactive ? (char *)store_folder(active->store) : NULL};
    job.gpu.skip_tests = settings->no_gpu;
    running->request = job;
    if (running->fetch)
        show_fetch_log(running, TRUE);
    if (running->cell)
        benchmark_phase_expect(running);
    Submission submission = {.pool = running->pool,
                             .job = &running->request,
                             .avoid = cell_queue_avoided_nodes(active->waiting, cell),
                             .lock = active->prepared->lock};
    running->worker = submit_job(active->shared, active->settings->name, submission,
                                 &(JobCallbacks){on_wait, on_job_done, running});
}

/* Returns FALSE if no job is to run. Attempts are limited, so that a cell that crashes the machine cannot do
 * so for ever. */
static gboolean begin_attempt(ActiveBuild *active, const Cell *cell, gboolean *is_last)
{
    g_autoptr(GError) error = NULL;
    int attempt = store_start_cell(active->store, cell->id, &error);
    int most = active->shared->settings.config->attempts;
    *is_last = attempt == most;
    if (!attempt)
        active_build_requeue_on_error(active, error);
    if (attempt <= 1)
        return attempt;

    g_autofree char *log = store_spool_path(active->store, cell->id);
    g_autofree char *note =
        attempt <= most
            ? g_strdup_printf("attempt %d of %d, since the last was interrupted", attempt, most)
            : g_strdup_printf("interrupted %d time%s, which is the limit (attempts in config.yml)",
                              attempt - 1, attempt == 2 ? "" : "s");
    job_log_append_note(log, note);
    if (attempt > most) {
        g_auto(JobResult) result;
        job_result_from_json(&result, NULL);
        outcome_set_state(&result.outcome, CELL_ERROR, "%s", note);
        save_cell_now(active, cell, &result);
    }
    return attempt <= most;
}

void active_build_start_job(ActiveBuild *active, const PolicyDecision *decision)
{
    if (active->publish == PUBLISH_PHASE_READY) {
        publish_phase_start(active, decision);
        return;
    }
    Pool *pool = decision->pool < 0 ? NULL : active->shared->settings.config->pools->pdata[decision->pool];
    Fetch *fetch = pool ? NULL : fetch_queue_take(active->fetches);
    gboolean has_cell = pool ? (cell_queue_pools(active->waiting) & POOL_BIT(pool->index)) != 0
                             : cell_queue_count_local(active->waiting) > 0;
    if (!fetch && !has_cell) {
        benchmark_phase_start_job(active, pool, decision);
        return;
    }
    const Cell *cell = fetch ? NULL : cell_queue_take(active->waiting, pool);
    gboolean is_last = FALSE;
    if (cell && !begin_attempt(active, cell, &is_last))
        return;
    RunningJob *job = g_new(RunningJob, 1);
    *job = (RunningJob){.active = active,
                        .cell = cell,
                        .fetch = fetch,
                        .pool = pool,
                        .memory = decision->memory,
                        .is_last_attempt = is_last};
    launch(job, pool ? pool->cores : decision->cores);
    g_ptr_array_add(active->jobs, job);
    if (cell)
        active_build_notify(active, CHANGE_CELL_STARTED, cell->id, NULL);
}
