#include "daemon/scheduler/benchmark_phase.h"

#include "daemon/scheduler/benchmark_settings.h"
#include "daemon/scheduler/submit_job.h"
#include "daemon/service/benchmark_base.h"
#include "daemon/store/cells.h"
#include "matrix/model/benchmark.h"
#include "matrix/model/each.h"
#include "runners/job/benchmark_side.h"
#include "runners/job/job_log.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/cgroup.h"

#include <unistd.h>

/* How many cells of a build may keep the files of a benchmark at once. The others wait with none. */
#define MAX_FOLDERS 4

/* In their order. The three in the middle each need a slot. */
typedef enum {
    STAGE_FIND_CARD,
    STAGE_BUILD_HEAD,
    STAGE_FETCH_BASE,
    STAGE_BUILD_BASE,
    STAGE_MEASURE,
    STAGE_STOPPED,
} Stage;

struct BenchmarkPhase {
    ActiveBuild *active;
    RunningJob *cell_job; /* has the cell, its recipe, its pool and the folder of the sides */
    JobResult result;     /* the cell's */
    void (*done)(JobResult *, gpointer);
    BenchmarkRun *run;
    Stage stage;

    GpuRequirements *requirements;
    CardWaiter waiter;  /* for STAGE_FIND_CARD */
    RunningJob running; /* in the build's `jobs` while `worker` is set */
    GStrv avoided;      /* the nodes that failed to run a job */
    char *seed;         /* the base's, or NULL */
    Manifest *fetched;  /* of the base's fetch job */
    GpuPhase *gpu_phase;
};

static int count_folders(const ActiveBuild *active)
{
    int count = 0;
    EACH (const RunningJob, job, active->jobs)
        count += job->benchmark_folder != NULL;
    EACH (const RunningJob, job, active->gpu_phases)
        count += job->benchmark_folder != NULL;
    EACH (const BenchmarkPhase, phase, active->benchmarks)
        count += phase->cell_job->benchmark_folder != NULL;
    return count;
}

/* The name is random, since the janitor may still be removing the folder of an earlier attempt. If it cannot
 * be made, the job that needs it says so. */
static void make_folder(RunningJob *job)
{
    job->benchmark_folder = g_strdup_printf("%s-benchmark-%08x", job->request.workspace, g_random_int());
    workspace_make_folder(job->benchmark_folder, NULL);
}

static char *side_path(const RunningJob *job, const char *side)
{
    return g_build_filename(job->benchmark_folder, side, NULL);
}

void benchmark_phase_expect(RunningJob *job)
{
    const ActiveBuild *active = job->active;
    g_autoptr(Recipe) own = recipe_for_cell(active->prepared->recipe, job->cell->axes);
    /* With no sandbox, what was built may name its own path, so it cannot move. */
    if (!own->benchmark.step.run || job->pool || !job->request.sandbox.enabled ||
        g_hash_table_contains(active->sms_without_card, axes_get(job->cell->axes, AXIS_SM)) ||
        count_folders(active) >= MAX_FOLDERS)
        return;
    g_autofree char *left_out = benchmark_explain_left_out(job);
    if (left_out)
        return;
    make_folder(job);
    job->request.benchmark.save_to = side_path(job, BENCHMARK_HEAD);
}

/* For a step that never reached a card. */
static void add_step(const RunningJob *job, Outcome *outcome, StepState state, const char *reason)
{
    Step *step = outcome_add_step(outcome, STEP_BENCHMARK, state);
    step->reason = g_strdup(reason);
    g_autoptr(JobLog) log = job_log_open(job->request.log, G_MAXINT64, NULL);
    if (log)
        step->line = job_log_note(log, "step " STEP_BENCHMARK " %s%s: %s", state == STEP_FAILED ? "" : "is ",
                                  STEP_STATE_NAMES[state], reason);
}

/* An error is ignored here. Saving the cell's result would fail too, and that error is handled. */
static void show_status(const BenchmarkPhase *phase, const char *status)
{
    store_set_cell_reason(phase->active->store, phase->cell_job->cell->id, status, NULL);
}

static void remove_seed(BenchmarkPhase *phase)
{
    if (!phase->seed)
        return;
    g_autofree char *archive = g_strconcat(phase->seed, ".archive", NULL);
    unlink(archive);
    janitor_remove_folder(phase->active->shared->janitor, phase->seed);
    g_clear_pointer(&phase->seed, g_free);
}

static void finish(BenchmarkPhase *phase)
{
    g_ptr_array_remove(phase->active->benchmarks, phase);
    show_status(phase, NULL);
    remove_seed(phase);
    phase->result.outcome.benchmarks = phase->run;
    if (phase->active->state == ACTIVE_REQUEUED && phase->run &&
        phase->run->state == BENCHMARK_RUN_DISTURBED && !phase->cell_job->is_last_attempt)
        phase->result.outcome.state = CELL_CANCELLED;
    phase->done(&phase->result, phase->cell_job);
    job_result_clear(&phase->result);
    gpu_requirements_free(phase->requirements);
    g_free(phase->waiter.pool_match.refusal);
    g_strfreev(phase->avoided);
    g_clear_pointer(&phase->fetched, manifest_free);
    g_free(phase);
}

static void end_as(BenchmarkPhase *phase, StepState step, BenchmarkRunState state, const char *reason)
{
    add_step(phase->cell_job, &phase->result.outcome, step, reason);
    benchmark_run_set_state(phase->run, state, "%s", reason);
    finish(phase);
}

static void end_without_card(BenchmarkPhase *phase, const char *reason)
{
    add_step(phase->cell_job, &phase->result.outcome, STEP_SKIPPED, reason);
    g_clear_pointer(&phase->run, benchmark_run_free);
    finish(phase);
}

static void end_as_stopped(BenchmarkPhase *phase)
{
    end_as(phase, STEP_STOPPED, BENCHMARK_RUN_DISTURBED, "the build was stopped");
}

static void on_measured(JobResult *result, gpointer context)
{
    BenchmarkPhase *phase = context;
    Outcome *outcome = &result->outcome;
    const Step *step = outcome_find_step(outcome, STEP_BENCHMARK);
    if (outcome->state != CELL_PASSED || !step || !outcome->benchmarks) {
        end_as(phase, STEP_STOPPED, BENCHMARK_RUN_DISTURBED, outcome->reason ? outcome->reason : "stopped");
        return;
    }
    benchmark_run_free(phase->run);
    phase->run = step->state == STEP_SKIPPED ? NULL : g_steal_pointer(&outcome->benchmarks);
    g_ptr_array_add(phase->result.outcome.steps, g_ptr_array_steal_index(outcome->steps, 0));
    finish(phase);
}

/* Equal inputs say nothing about a script or a list of inputs that is new: it may have forgotten a file. */
static gboolean base_has_same_step(const BenchmarkPhase *phase)
{
    const RunningJob *job = phase->cell_job;
    g_autoptr(Recipe) base = recipe_parse_for_cell(phase->fetched->inputs.recipe, job->cell->axes, NULL);
    return base && recipe_runs_same_benchmark(job->recipe, base);
}

static void measure(BenchmarkPhase *phase)
{
    const RunningJob *cell_job = phase->cell_job;
    g_autofree char *base = side_path(cell_job, BENCHMARK_BASE), *head = side_path(cell_job, BENCHMARK_HEAD);
    remove_seed(phase);
    if (phase->run->state == BENCHMARK_RUN_COMPARED && benchmark_sides_are_equal(base, head) &&
        base_has_same_step(phase)) {
        g_autofree char *reason =
            g_strdup_printf("its inputs are byte for byte those of the base, %.7s", phase->run->base_commit);
        end_as(phase, STEP_SKIPPED, BENCHMARK_RUN_SAME_INPUTS, reason);
        return;
    }
    /* The job starts from an outcome of its own, so nothing that it finds can change the cell's. */
    JobResult start = {.manifest = phase->result.manifest};
    outcome_init(&start.outcome, CELL_RUNNING);
    start.outcome.benchmarks = phase->run;
    g_autoptr(JobLog) log = job_log_open(cell_job->request.log, G_MAXINT64, NULL);
    start.next_line = log ? job_log_line(log) : 1;
    g_autoptr(json_t) answer = job_result_to_json(&start);
    start.outcome.benchmarks = NULL;
    outcome_clear(&start.outcome);

    Job request = cell_job->request;
    request.workspace = cell_job->benchmark_folder;
    request.cache.reuse_cells = FALSE;
    request.benchmark = (BenchmarkOptions){.active = TRUE};
    GpuPhaseParams params = {.shared = phase->active->shared,
                             .project = phase->active->settings->name,
                             .cell = cell_job->cell,
                             .step = &cell_job->recipe->benchmark.step,
                             .background = phase->active->background,
                             .done = on_measured,
                             .context = phase};
    show_status(phase, NULL);
    phase->gpu_phase = gpu_phase_start(&params, &request, answer);
}

static void enter(BenchmarkPhase *phase, Stage stage)
{
    gboolean has_base = phase->run->state == BENCHMARK_RUN_COMPARED;
    phase->stage = stage > STAGE_BUILD_HEAD && !has_base ? STAGE_MEASURE : stage;
    g_clear_pointer(&phase->avoided, g_strfreev);
    scheduler_context_wake(phase->active->shared);
    if (phase->stage == STAGE_MEASURE)
        measure(phase);
    else
        show_status(phase, "building for the benchmark");
}

static void handle_failed_job(BenchmarkPhase *phase, const Outcome *outcome)
{
    const Failure *cause = outcome_root_cause(outcome);
    const char *why = cause ? cause->text : outcome->reason;
    /* Whether time or memory runs out depends on what else was running. */
    gboolean is_broken =
        outcome->state == CELL_FAILED &&
        !(cause && (cause->category == CATEGORY_TIMEOUT || cause->category == CATEGORY_OUT_OF_MEMORY));
    if (phase->stage == STAGE_BUILD_HEAD) {
        g_autofree char *reason = g_strconcat("the head could not be built for the benchmark: ", why, NULL);
        end_as(phase, is_broken ? STEP_FAILED : STEP_STOPPED,
               is_broken ? BENCHMARK_RUN_FAILED : BENCHMARK_RUN_DISTURBED, reason);
        return;
    }
    benchmark_run_set_state(phase->run, is_broken ? BENCHMARK_RUN_BASE_FAILED : BENCHMARK_RUN_NO_BASE,
                            "the base, %.7s, could not be built: %s", phase->run->base_commit, why);
    job_log_append_note(phase->cell_job->request.log, phase->run->reason);
    enter(phase, STAGE_MEASURE);
}

static gboolean retries_on_other_node(BenchmarkPhase *phase, const json_t *answer)
{
    const Pool *pool = phase->running.pool;
    return pool && job_result_peek_next_action(answer) == NEXT_RETRY_ON_OTHER_NODE &&
           placement_retry(&(Placement){.pools = POOL_BIT(pool->index)}, pool, answer, &phase->avoided);
}

static void on_job_done(const json_t *answer, const GError *failure, gpointer context)
{
    BenchmarkPhase *phase = context;
    g_ptr_array_remove(phase->active->jobs, &phase->running);
    phase->running.worker = NULL;
    scheduler_context_wake(phase->active->shared);
    g_auto(JobResult) result;
    job_result_from_json(&result, answer);
    if (!answer) {
        cgroup_sweep();
        outcome_set_state(&result.outcome, CELL_ERROR, "%s", failure->message);
    }
    if (active_build_is_stopping(phase->active)) {
        end_as_stopped(phase);
    } else if (result.outcome.state == CELL_PASSED) {
        if (phase->stage == STAGE_FETCH_BASE)
            phase->fetched = g_steal_pointer(&result.manifest);
        enter(phase, phase->stage + 1);
    } else if (!retries_on_other_node(phase, answer)) {
        handle_failed_job(phase, &result.outcome);
    }
}

static void on_wait(const char *reason, gpointer phase)
{
    show_status(phase, reason);
}

/* A side is built where the cell was. Only this machine checks out and fetches. */
static Pool *pool_of(const BenchmarkPhase *phase)
{
    return phase->stage == STAGE_FETCH_BASE ? NULL : phase->cell_job->pool;
}

static void launch(BenchmarkPhase *phase, const PolicyDecision *decision)
{
    ActiveBuild *active = phase->active;
    RunningJob *cell_job = phase->cell_job;
    Pool *pool = pool_of(phase);
    if (!cell_job->benchmark_folder)
        make_folder(cell_job);
    g_autofree char *side =
        side_path(cell_job, phase->stage == STAGE_BUILD_HEAD ? BENCHMARK_HEAD : BENCHMARK_BASE);
    g_autoptr(json_t) checkout = NULL;
    Job job = cell_job->request;
    job.workspace = side;
    job.cores = pool ? pool->cores : decision->cores;
    job.benchmark = (BenchmarkOptions){.active = TRUE};
    if (phase->stage == STAGE_FETCH_BASE) {
        job.kind = JOB_FETCH;
        job.benchmark.checkout = checkout = benchmark_base_checkout(active, phase->run->base_commit);
        phase->seed = g_strconcat(cell_job->benchmark_folder, "-seed", NULL);
    }
    if (phase->stage != STAGE_BUILD_HEAD) {
        job.seed = phase->seed;
        benchmark_base_adapt_job(active, phase->fetched, &job);
    }
    Submission submission = {
        .pool = pool, .job = &job, .avoid = phase->avoided, .lock = active->prepared->lock};
    phase->running = (RunningJob){.active = active, .pool = pool, .memory = decision->memory};
    phase->running.worker = submit_job(active->shared, active->settings->name, submission,
                                       &(JobCallbacks){on_wait, on_job_done, phase});
    g_ptr_array_add(active->jobs, &phase->running);
}

int benchmark_phase_count_gpu_phases(const ActiveBuild *active)
{
    int count = 0;
    EACH (const BenchmarkPhase, phase, active->benchmarks)
        count += phase->gpu_phase != NULL;
    return count;
}

static gboolean is_ready(const BenchmarkPhase *phase, int folders)
{
    return phase->stage > STAGE_FIND_CARD && phase->stage < STAGE_MEASURE && !phase->running.worker &&
           (phase->cell_job->benchmark_folder || folders < MAX_FOLDERS);
}

void benchmark_phase_add_to_candidate(const ActiveBuild *active, Candidate *candidate)
{
    if (active->benchmarks->len == 0 || active_build_is_stopping(active))
        return;
    int folders = count_folders(active);
    EACH (const BenchmarkPhase, phase, active->benchmarks) {
        if (!is_ready(phase, folders))
            continue;
        const RunningJob *cell_job = phase->cell_job;
        folders += !cell_job->benchmark_folder;
        if (pool_of(phase)) {
            candidate->pools |= POOL_BIT(cell_job->pool->index);
        } else if (candidate->ready++ == 0 && phase->stage != STAGE_FETCH_BASE) {
            candidate->next_memory = forecasts_find(active->forecasts, cell_job->cell->axes).peak_memory;
            candidate->memory_limit = cell_job->request.limits.memory;
        }
    }
}

void benchmark_phase_start_job(ActiveBuild *active, Pool *pool, const PolicyDecision *decision)
{
    int folders = count_folders(active);
    EACH (BenchmarkPhase, phase, active->benchmarks) {
        if (is_ready(phase, folders) && pool_of(phase) == pool) {
            launch(phase, decision);
            return;
        }
    }
}

/* Nothing is built until it is known that some card will do. */
static void on_allocation(const GpuAllocation *allocation, gpointer context)
{
    BenchmarkPhase *phase = context;
    const RunningJob *cell_job = phase->cell_job;
    card_queue_leave(phase->active->shared->cards, &phase->waiter);
    if (allocation->kind != ALLOCATION_NEVER) {
        g_autofree char *head = cell_job->benchmark_folder ? side_path(cell_job, BENCHMARK_HEAD) : NULL;
        enter(phase, head && g_file_test(head, G_FILE_TEST_IS_DIR) ? STAGE_FETCH_BASE : STAGE_BUILD_HEAD);
        return;
    }
    g_hash_table_add(phase->active->sms_without_card, (char *)axes_get(cell_job->cell->axes, AXIS_SM));
    g_autofree char *reason =
        card_waiter_explain_never(&phase->waiter, allocation->reason, cell_job->cell->axes);
    end_without_card(phase, reason);
}

/* Returns NULL, and sets `left_out`, if the step is not to run. */
static BenchmarkRun *choose_base(const RunningJob *job, char **left_out)
{
    const ActiveBuild *active = job->active;
    const SchedulerSettings *settings = &active->shared->settings;
    if ((*left_out = benchmark_explain_left_out(job)))
        return NULL;
    g_autofree char *reason = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *base = settings->interactive
                                ? g_strdup(settings->base)
                                : benchmark_base_choose(active->store, active->id, job->cell,
                                                        active->prepared->merge_base, &reason, &error);
    if (!base && !reason) {
        *left_out = g_strdup(error ? error->message : "this bisect is not about speed");
        return NULL;
    }
    BenchmarkRun *run = benchmark_run_new(base, job->recipe->benchmark.threshold);
    run->round_pairs = job->recipe->benchmark.processes;
    if (!base)
        benchmark_run_set_state(run, BENCHMARK_RUN_NO_BASE, "%s", reason);
    return run;
}

gboolean benchmark_phase_start(RunningJob *job, JobResult *result, void (*done)(JobResult *, gpointer))
{
    ActiveBuild *active = job->active;
    const Axes *axes = job->cell->axes;
    if (!job->recipe)
        job->recipe = recipe_for_cell(active->prepared->recipe, axes);
    if (!job->recipe->benchmark.step.run)
        return FALSE;
    g_autofree char *left_out = NULL;
    BenchmarkRun *run = choose_base(job, &left_out);
    if (!run) {
        add_step(job, &result->outcome, STEP_SKIPPED, left_out);
        return FALSE;
    }

    BenchmarkPhase *phase = g_new(BenchmarkPhase, 1);
    *phase = (BenchmarkPhase){.active = active, .cell_job = job, .result = *result, .done = done, .run = run};
    job_result_from_json(result, NULL);
    g_ptr_array_add(active->benchmarks, phase);
    phase->requirements = gpu_requirements_new(&job->recipe->benchmark.step, axes, phase->result.manifest);
    phase->requirements->native_only = TRUE;
    phase->waiter = (CardWaiter){.requirements = phase->requirements,
                                 .build = active->id,
                                 .background = active->background,
                                 .benchmark = TRUE,
                                 .on_allocation = on_allocation,
                                 .context = phase};
    card_waiter_place(&phase->waiter, active->shared->settings.config, axes);
    card_queue_join(active->shared->cards, &phase->waiter);
    return TRUE;
}

static gboolean on_stopped(gpointer phase)
{
    end_as_stopped(phase);
    return G_SOURCE_REMOVE;
}

static void stop(BenchmarkPhase *phase)
{
    if (phase->gpu_phase) {
        gpu_phase_stop(phase->gpu_phase);
    } else if (!phase->running.worker && phase->stage != STAGE_STOPPED) {
        if (phase->stage == STAGE_FIND_CARD)
            card_queue_leave(phase->active->shared->cards, &phase->waiter);
        phase->stage = STAGE_STOPPED;
        g_idle_add(on_stopped, phase);
    }
}

void benchmark_phase_stop_all(const ActiveBuild *active)
{
    if (active_build_is_stopping(active))
        EACH (BenchmarkPhase, phase, active->benchmarks)
            stop(phase);
}
