#include "runners/job/steps/gpu_test.h"

#include "matrix/gpu/compat.h"
#include "matrix/gpu/sharing.h"
#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/gpu/card_monitor.h"
#include "runners/gpu/lease.h"
#include "runners/gpu/nvml.h"
#include "runners/gpu/quarantine.h"
#include "runners/job/env/gpu_access.h"
#include "runners/job/steps/test_step.h"
#include "runners/sandbox/supervise.h"

/* One run of the GPU tests on leased cards. */
typedef struct {
    const Job *job;
    const GpuRequirements *requirements;
    const GpuInventory *gpu_inventory; /* as it was before the tests */
    GPtrArray *cards;                  /* Card */
    GPtrArray *monitors;               /* CardMonitor, one for each card */
    CellAttempt attempt;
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
    EACH (const Card, card, gpu_run->cards) {
        g_autofree char *title = card_title(card), *sm = g_strdup_printf("%d", card->sm);
        job_log_note(gpu_run->attempt.log, "leased %s, sm_%s, %s, with driver %s", title, sm, card->uuid,
                     gpu_run->gpu_inventory->driver);
        outcome_add_card(gpu_run->attempt.outcome,
                         &(UsedCard){card->uuid, card->model, sm, gpu_run->gpu_inventory->driver});
        for (guint i = 0; i < card->process_count; i++) {
            g_autofree char *size = g_format_size_full(card->processes[i].memory, G_FORMAT_SIZE_IEC_UNITS);
            job_log_note(gpu_run->attempt.log, "an idle program holds %s of its memory", size);
        }
    }
}

/* With several cards, this is the weakest evidence among them. */
static Evidence evidence_for(const GpuRun *gpu_run, const char *sm)
{
    Evidence weakest = EVIDENCE_RAN;
    EACH (const Card, card, gpu_run->cards)
        weakest = MIN(weakest, gpu_compat_evidence(gpu_run->requirements, card, sm));
    return weakest;
}

static void set_step_reason(const GpuRun *gpu_run, const char *reason)
{
    step_latest(&gpu_run->attempt)->reason = g_strdup(reason);
    job_log_note(gpu_run->attempt.log, "%s", reason);
}

/* A card runs one architecture of a fat cell. The cell gets that architecture's evidence. */
static void record_evidence(const GpuRun *gpu_run, gboolean used)
{
    Outcome *outcome = gpu_run->attempt.outcome;
    const Failure *cause = outcome_root_cause(outcome);
    if (cause && cause->category == CATEGORY_NO_KERNEL_IMAGE)
        return;
    if (!used) {
        set_step_reason(gpu_run, "no program opened the card, so no device code ran");
        return;
    }
    Evidence best = EVIDENCE_NONE;
    for (GStrv sm = gpu_run->requirements->architectures; *sm; sm++)
        best = MAX(best, evidence_for(gpu_run, *sm));
    if (best == EVIDENCE_NONE && outcome->evidence != EVIDENCE_NONE)
        set_step_reason(
            gpu_run,
            "the build also holds code that suits the card better, and that ran in place of the cell's");
    outcome->evidence = MAX(outcome->evidence, best);
    EACH (ArchOutcome, arch, outcome->architectures) {
        Evidence evidence = evidence_for(gpu_run, arch->sm);
        arch->evidence = MAX(arch->evidence, evidence);
        if (cause && evidence != EVIDENCE_NONE) {
            arch->state = CELL_FAILED;
            arch->signature = g_strdup(cause->signature);
        }
    }
}

/* Drops the tests' results and failures, and ends the cell with an error. */
static void discard_test_results(const GpuRun *gpu_run, const char *reason)
{
    Outcome *outcome = gpu_run->attempt.outcome;
    Step *step = step_latest(&gpu_run->attempt);
    step->state = STEP_STOPPED;
    memset(step->tests, 0, sizeof step->tests);
    g_ptr_array_set_size(outcome->failures, 0);
    for (guint i = outcome->tests->len; i-- > 0;)
        if (g_str_equal(((const TestResult *)outcome->tests->pdata[i])->step, STEP_GPU_TEST))
            g_ptr_array_remove_index(outcome->tests, i);
    step_end_with_error(&gpu_run->attempt, reason);
}

/* Returns whether any card has failed. */
static gboolean quarantine_faulty_cards(const GpuRun *gpu_run, const GpuInventory *after)
{
    gboolean any = FALSE;
    for (guint i = 0; i < gpu_run->cards->len; i++) {
        const Card *card = gpu_run->cards->pdata[i];
        g_autoptr(GArray) xids = g_array_new(FALSE, FALSE, sizeof(int));
        g_autofree char *fault = card_monitor_find_fault(gpu_run->monitors->pdata[i], after, xids);
        for (guint x = 0; x < xids->len; x++)
            job_log_note(gpu_run->attempt.log, "the driver reported Xid %d on card %d",
                         g_array_index(xids, int, x), card->index);
        if (!fault)
            continue;
        g_autoptr(GError) error = NULL;
        g_autofree char *title = card_title(card);
        g_autofree char *reason =
            quarantine_add(gpu_run->job->gpu.home, card, fault, &error)
                ? g_strdup_printf(
                      "%s failed under the tests (%s), and is in quarantine until `heddle gpu release %s`",
                      title, fault, card->uuid)
                : g_strdup_printf("%s failed under the tests (%s), and could not be put in quarantine: %s",
                                  title, fault, error->message);
        discard_test_results(gpu_run, reason);
        any = TRUE;
    }
    return any;
}

/* Running out of GPU memory is not the project's failure if another program was using the card. Our own
 * processes have ended, so any process on the card now is another program. */
static void check_shared_card_memory(const GpuRun *gpu_run, const GpuInventory *after)
{
    const Outcome *outcome = gpu_run->attempt.outcome;
    const Failure *cause = outcome->state == CELL_FAILED ? outcome->failures->pdata[0] : NULL;
    if (!cause || cause->category != CATEGORY_GPU_OUT_OF_MEMORY)
        return;
    EACH (const Card, card, gpu_run->cards) {
        if (sharing_explains_out_of_memory(card, gpu_inventory_find(after, card->uuid),
                                           gpu_run->requirements->step->memory)) {
            discard_test_results(gpu_run,
                                 "the card ran out of memory while another program was using it too");
            return;
        }
    }
}

/* The fault is this machine's, so in a pool another node may do better. */
static NextAction end_with_machine_error(const GpuRun *gpu_run, const char *when,
                                         const TrialDiagnosis *diagnosis)
{
    if (supervise_is_cancelled()) {
        discard_test_results(gpu_run, "stopped in the CUDA trial");
        return NEXT_NOTHING;
    }
    g_autofree char *reason = g_strdup_printf("%s%s. Fix: %s", when, diagnosis->problem, diagnosis->fix);
    discard_test_results(gpu_run, reason);
    return NEXT_RETRY_ON_OTHER_NODE;
}

static NextAction handle_failed_trial(const GpuRun *gpu_run, const TrialDiagnosis *diagnosis)
{
    step_begin(&gpu_run->attempt, STEP_GPU_TEST);
    g_autoptr(GpuInventory) after = nvml_query_cards();
    if (quarantine_faulty_cards(gpu_run, after))
        return NEXT_RETRY_ON_OTHER_CARDS;
    /* A program that started after the lease was taken may hold the memory, or the card's only context. */
    EACH (const Card, card, gpu_run->cards)
        if (card_state(gpu_inventory_find(after, card->uuid)) == CARD_BUSY)
            return NEXT_GPU_TEST;
    return end_with_machine_error(gpu_run, "", diagnosis);
}

static NextAction run_tests(const GpuRun *gpu_run)
{
    Outcome *outcome = gpu_run->attempt.outcome;
    g_autofree char *uuids = g_strjoinv(",", gpu_run->job->gpu.cards);
    if (test_step_run(&gpu_run->attempt, STEP_GPU_TEST, gpu_run->requirements->step, uuids))
        outcome->state = CELL_PASSED;

    gboolean used = FALSE;
    EACH (const CardMonitor, monitor, gpu_run->monitors)
        used |= card_monitor_saw_use(monitor);
    g_autoptr(GpuInventory) after = nvml_query_cards();
    if (quarantine_faulty_cards(gpu_run, after))
        return NEXT_RETRY_ON_OTHER_CARDS;
    if (outcome->state == CELL_FAILED || outcome->state == CELL_ERROR) {
        g_auto(TrialDiagnosis) diagnosis = gpu_access_run_trial_again(gpu_run->attempt.env, gpu_run->cards);
        if (diagnosis.problem)
            return end_with_machine_error(gpu_run, "the tests failed, and now ", &diagnosis);
        job_log_note(gpu_run->attempt.log, "CUDA still works: the trial kernel ran again");
    }
    check_shared_card_memory(gpu_run, after);
    if (outcome->state == CELL_PASSED || outcome->state == CELL_FAILED)
        record_evidence(gpu_run, used);
    return NEXT_NOTHING;
}

/* The trial runs under every lease. A cached pass could be out of date, and many tests skip themselves and
 * exit with 0 when CUDA does not start. */
static NextAction run_trial_and_tests(GpuRun *gpu_run)
{
    record_cards(gpu_run);
    EACH (const Card, card, gpu_run->cards)
        g_ptr_array_add(gpu_run->monitors, card_monitor_new(card));
    gint64 start = g_get_monotonic_time();
    g_auto(TrialDiagnosis) diagnosis = gpu_access_run_trial(gpu_run->attempt.env, gpu_run->cards);
    if (diagnosis.problem)
        return handle_failed_trial(gpu_run, &diagnosis);
    job_log_note(gpu_run->attempt.log, "CUDA works: a trial kernel ran in %.1f s",
                 (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND);

    /* The trial's use of the card and its time do not count for the step. */
    EACH (CardMonitor, monitor, gpu_run->monitors)
        card_monitor_reset_use(monitor);
    gpu_run->attempt.deadline = job_deadline(gpu_run->job);
    return run_tests(gpu_run);
}

static gboolean use_cards(const Job *job, const Recipe *recipe, JobResult *result, GError **error)
{
    g_autoptr(GpuInventory) gpu_inventory = nvml_query_cards();
    quarantine_look_up(job->gpu.home, gpu_inventory);
    g_autoptr(GPtrArray) cards = find_cards(job, gpu_inventory);
    if (!cards) {
        result->next_action = NEXT_GPU_TEST;
        return TRUE;
    }
    const char *sanitizer = recipe->gpu_test.sanitizer;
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
    g_autoptr(GpuRequirements) requirements =
        gpu_requirements_new(&recipe->gpu_test, job->axes, result->manifest);
    g_autoptr(GPtrArray) monitors = g_ptr_array_new_with_free_func((GDestroyNotify)card_monitor_free);
    result->next_action =
        run_trial_and_tests(&(GpuRun){job, requirements, gpu_inventory, cards, monitors, attempt});
    return TRUE;
}

gboolean gpu_test_execute(const Job *job, const Recipe *recipe, JobResult *result, GError **error)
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
