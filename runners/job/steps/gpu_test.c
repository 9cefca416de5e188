#include "runners/job/steps/gpu_test.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/model/secret_mask.h"
#include "runners/gpu/lease.h"
#include "runners/gpu/nvml.h"
#include "runners/gpu/quarantine.h"
#include "runners/job/cache/gpu_result_cache.h"
#include "runners/job/card_requirements.h"
#include "runners/job/env/gpu_access.h"
#include "runners/job/steps/benchmark_step.h"
#include "runners/job/steps/gpu_reuse.h"
#include "runners/job/steps/test_step.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/supervise.h"

/* One run of the GPU tests on leased cards. */
typedef struct {
    CellAttempt *attempt;
    const LeasedCards *leased;
    CardObserver *observer;
    json_t **record; /* for gpu_result_cache_store */
    gint64 since;    /* when the lease began, on the monotonic clock */
} GpuRun;

/* Returns the job's cards, or NULL unless all are still free, as the scheduler saw them. By now nobody else
 * can lease them. */
static GPtrArray *find_cards(const Job *job, const GpuInventory *gpu_inventory)
{
    g_autoptr(GPtrArray) cards = g_ptr_array_new();
    for (GStrv uuid = job->gpu.cards; *uuid; uuid++) {
        Card *card = gpu_inventory_find(gpu_inventory, *uuid);
        if (!card || card_state(card) != CARD_FREE)
            return NULL;
        g_ptr_array_add(cards, card);
    }
    return g_steal_pointer(&cards);
}

static void record_cards(const GpuRun *gpu_run)
{
    const CellAttempt *attempt = gpu_run->attempt;
    char *driver = gpu_run->leased->inventory->driver;
    EACH (const Card, card, gpu_run->leased->cards) {
        g_autofree char *title = card_title(card), *sm = g_strdup_printf("%d", card->sm);
        job_log_note(attempt->log, "leased %s, sm_%s, %s, with driver %s", title, sm, card->uuid, driver);
        outcome_add_card(attempt->outcome, &(UsedCard){card->uuid, card->model, sm, driver});
        for (guint i = 0; i < card->process_count; i++) {
            g_autofree char *size = g_format_size_full(card->processes[i].memory, G_FORMAT_SIZE_IEC_UNITS);
            job_log_note(attempt->log, "an idle program holds %s of its memory", size);
        }
    }
}

/* The step does not start, so there is nothing to judge. */
static NextAction handle_failed_trial(const GpuRun *gpu_run, const TrialDiagnosis *diagnosis)
{
    step_begin(gpu_run->attempt, job_gpu_step_name(gpu_run->attempt->env->job));
    g_autofree char *fault = card_observer_check_health(gpu_run->observer);
    card_observer_write_notes(gpu_run->observer);
    if (fault) {
        step_end_with_error(gpu_run->attempt, fault);
        return NEXT_RETRY_ON_OTHER_CARDS;
    }
    /* A program that started after the lease was taken may hold the memory, or the card's only context. */
    if (card_observer_saw_busy_card(gpu_run->observer))
        return NEXT_GPU_TEST;
    if (supervise_is_cancelled()) {
        step_end_with_error(gpu_run->attempt, "stopped in the CUDA trial");
        return NEXT_NOTHING;
    }
    /* The fault is this machine's, so in a pool another node may do better. */
    g_autofree char *reason = g_strdup_printf("%s. Fix: %s", diagnosis->problem, diagnosis->fix);
    step_end_with_error(gpu_run->attempt, reason);
    return NEXT_RETRY_ON_OTHER_NODE;
}

static NextAction run_benchmark(const GpuRun *gpu_run)
{
    const CellAttempt *attempt = gpu_run->attempt;
    if (benchmark_step_run(attempt, gpu_run->leased->cards, gpu_run->since))
        attempt->outcome->state = CELL_PASSED;
    g_autofree char *fault = card_observer_check_health(gpu_run->observer);
    card_observer_write_notes(gpu_run->observer);
    if (fault)
        step_end_with_error(attempt, fault);
    return card_observer_next_action(gpu_run->observer);
}

/* The trial runs under every lease. A cached pass could be out of date, and many tests skip themselves and
 * exit with 0 when CUDA does not start. */
static NextAction run_trial_and_tests(const GpuRun *gpu_run)
{
    CellAttempt *attempt = gpu_run->attempt;
    record_cards(gpu_run);
    gint64 start = g_get_monotonic_time();
    g_auto(TrialDiagnosis) diagnosis = gpu_access_run_trial(attempt->env, gpu_run->leased->cards);
    if (diagnosis.problem)
        return handle_failed_trial(gpu_run, &diagnosis);
    job_log_note(attempt->log, "CUDA works: a trial kernel ran in %.1f s",
                 (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND);

    /* The trial's time does not count for the step. */
    attempt->deadline = job_deadline(attempt->env->job);
    if (attempt->env->job->benchmark.active)
        return run_benchmark(gpu_run);
    g_autoptr(json_t) begun = gpu_reuse_begin(attempt->env->job);
    if (test_step_run(attempt, STEP_GPU_TEST, gpu_run->leased->requirements->step, gpu_run->observer))
        attempt->outcome->state = CELL_PASSED;
    *gpu_run->record = gpu_reuse_end(begun, attempt->outcome, gpu_run->observer);
    secret_mask_json(attempt->env->job->secrets, *gpu_run->record);
    return card_observer_next_action(gpu_run->observer);
}

static gboolean use_cards(const Job *job, const Recipe *recipe, JobResult *result, GError **error)
{
    gint64 since = g_get_monotonic_time();
    g_autoptr(GpuInventory) gpu_inventory = nvml_query_cards();
    quarantine_look_up(job->gpu.home, gpu_inventory);
    g_autoptr(GPtrArray) cards = find_cards(job, gpu_inventory);
    if (!cards) {
        result->next_action = NEXT_GPU_TEST;
        return TRUE;
    }
    g_autoptr(GpuRequirements) requirements = card_requirements_new(job, recipe, result->manifest);
    const char *sanitizer = requirements->step->sanitizer;
    /* A benchmark's workspace holds its two sides, and no checkout of its own for the trial's sandbox. */
    g_autofree char *checkout = g_build_filename(job->workspace, WORKSPACE_SOURCE, NULL);
    if (job->benchmark.active && !workspace_make_folder(checkout, error))
        return FALSE;
    g_autoptr(JobLog) log = job_log_open(job->log, job->limits.log, error);
    g_autoptr(CellEnv) env = log ? cell_env_new(job, recipe, job->axes, job->workspace, error) : NULL;
    if (!env)
        return FALSE;
    CellAttempt attempt = {env, log, &result->outcome, job_deadline(job)};
    g_autoptr(GError) problem = NULL;
    gboolean opened = gpu_access_open(env, cards, &problem);
    if (!opened || (sanitizer && !gpu_access_add_sanitizer(env, sanitizer, &problem))) {
        step_end_with_error(&attempt, problem->message);
        result->next_action = opened ? NEXT_NOTHING : NEXT_RETRY_ON_OTHER_NODE;
        return TRUE;
    }
    LeasedCards leased = {gpu_inventory, cards, requirements, result->kernels};
    g_autoptr(CardObserver) observer = card_observer_new(&attempt, &leased, error);
    if (!observer)
        return FALSE;
    result->next_action =
        run_trial_and_tests(&(GpuRun){&attempt, &leased, observer, &result->gpu_record, since});
    return TRUE;
}

static gboolean lease_and_use_cards(const Job *job, const Recipe *recipe, JobResult *result, GError **error)
{
    g_autoptr(GError) problem = NULL;
    LeaseHolder holder = {.store = job->gpu.store, .build = job->gpu.build, .cell = job->gpu.cell};
    g_autoptr(Lease) lease = lease_take(job->gpu.cards, &holder, &problem);
    if (lease)
        return use_cards(job, recipe, result, error);
    if (problem->code != HEDDLE_ERROR_CONFLICT) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    result->next_action = NEXT_GPU_TEST;
    return TRUE;
}

gboolean gpu_test_execute(const Job *job, const Recipe *recipe, JobResult *result, GError **error)
{
    if (!job->benchmark.active && gpu_reuse_take_pass(job, recipe, result))
        return TRUE;
    if (!*job->gpu.cards) {
        result->outcome.state = CELL_RUNNING;
        result->next_action = NEXT_GPU_TEST;
        return TRUE;
    }
    gboolean done = lease_and_use_cards(job, recipe, result, error);
    /* A node's record goes to the daemon's machine. */
    if (!job->gpu.passes) {
        g_autoptr(json_t) record = g_steal_pointer(&result->gpu_record);
        gpu_result_cache_store(job, record);
    }
    return done;
}
