#include "runners/job/gpu_test.h"

#include "matrix/gpu/fit.h"
#include "matrix/gpu/sharing.h"
#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/gpu/access.h"
#include "runners/gpu/lease.h"
#include "runners/gpu/nvml.h"
#include "runners/gpu/quarantine.h"
#include "runners/gpu/vigil.h"
#include "runners/job/test_step.h"
#include "runners/sandbox/supervise.h"

/* The tests' time on their cards. */
typedef struct {
    const Job *job;
    const Demand *demand;
    const Rack *rack;  /* as it was before them */
    GPtrArray *cards;  /* Card */
    GPtrArray *vigils; /* Vigil, one for each */
    Attempt attempt;
} Sitting;

/* NULL unless all are still as the scheduler saw them, now that nobody else can lease them. */
static GPtrArray *find_cards(const Job *job, const Rack *rack)
{
    g_autoptr(GPtrArray) cards = g_ptr_array_new();
    for (GStrv uuid = job->gpu.cards; *uuid; uuid++) {
        Card *card = rack_find(rack, *uuid);
        if (!card || card_state(card) != CARD_FREE)
            return NULL;
        g_ptr_array_add(cards, card);
    }
    return g_steal_pointer(&cards);
}

static void introduce_cards(const Sitting *sitting)
{
    EACH (const Card, card, sitting->cards) {
        g_autofree char *title = card_title(card), *sm = g_strdup_printf("%d", card->sm);
        job_log_note(sitting->attempt.log, "leased %s, sm_%s, %s, with driver %s", title, sm, card->uuid,
                     sitting->rack->driver);
        outcome_add_card(sitting->attempt.outcome,
                         &(UsedCard){card->uuid, card->model, sm, sitting->rack->driver});
        for (guint i = 0; i < card->process_count; i++) {
            g_autofree char *size = g_format_size_full(card->processes[i].memory, G_FORMAT_SIZE_IEC_UNITS);
            job_log_note(sitting->attempt.log, "an idle program holds %s of its memory", size);
        }
    }
}

/* With several cards, what every one of them shows. */
static Evidence evidence_for(const Sitting *sitting, const char *sm)
{
    Evidence weakest = EVIDENCE_RAN;
    EACH (const Card, card, sitting->cards)
        weakest = MIN(weakest, fit_evidence(sitting->demand, card, sm));
    return weakest;
}

static void qualify(const Sitting *sitting, const char *reason)
{
    step_latest(&sitting->attempt)->reason = g_strdup(reason);
    job_log_note(sitting->attempt.log, "%s", reason);
}

/* A card runs one architecture of a fat cell. The cell has the evidence of that one. */
static void record_evidence(const Sitting *sitting, gboolean used)
{
    Outcome *outcome = sitting->attempt.outcome;
    const Failure *cause = outcome_root_cause(outcome);
    if (cause && cause->category == CATEGORY_NO_KERNEL_IMAGE)
        return;
    if (!used) {
        qualify(sitting, "no program opened the card, so no device code ran");
        return;
    }
    Evidence best = EVIDENCE_NONE;
    for (GStrv sm = sitting->demand->architectures; *sm; sm++)
        best = MAX(best, evidence_for(sitting, *sm));
    if (best == EVIDENCE_NONE && outcome->evidence != EVIDENCE_NONE)
        qualify(sitting,
                "the build also holds code that suits the card better, and that ran in place of the cell's");
    outcome->evidence = MAX(outcome->evidence, best);
    EACH (ArchOutcome, arch, outcome->architectures) {
        Evidence evidence = evidence_for(sitting, arch->sm);
        arch->evidence = MAX(arch->evidence, evidence);
        if (cause && evidence != EVIDENCE_NONE) {
            arch->state = CELL_FAILED;
            arch->signature = g_strdup(cause->signature);
        }
    }
}

/* What the tests said counts for nothing. */
static void disown_tests(const Sitting *sitting, const char *reason)
{
    Outcome *outcome = sitting->attempt.outcome;
    Step *step = step_latest(&sitting->attempt);
    step->state = STEP_STOPPED;
    memset(step->tests, 0, sizeof step->tests);
    g_ptr_array_set_size(outcome->failures, 0);
    for (guint i = outcome->tests->len; i-- > 0;)
        if (g_str_equal(((const TestResult *)outcome->tests->pdata[i])->step, STEP_GPU_TEST))
            g_ptr_array_remove_index(outcome->tests, i);
    step_give_up(&sitting->attempt, reason);
}

/* Returns whether any card has failed. */
static gboolean quarantine_the_sick(const Sitting *sitting, const Rack *after)
{
    gboolean any = FALSE;
    for (guint i = 0; i < sitting->cards->len; i++) {
        const Card *card = sitting->cards->pdata[i];
        g_autofree char *fault = vigil_find_fault(sitting->vigils->pdata[i], after, sitting->attempt.log);
        if (!fault)
            continue;
        g_autoptr(GError) error = NULL;
        g_autofree char *title = card_title(card);
        g_autofree char *reason =
            quarantine_add(sitting->job->gpu.home, card, fault, &error)
                ? g_strdup_printf(
                      "%s failed under the tests (%s), and is in quarantine until `heddle gpu release %s`",
                      title, fault, card->uuid)
                : g_strdup_printf("%s failed under the tests (%s), and could not be put in quarantine: %s",
                                  title, fault, error->message);
        disown_tests(sitting, reason);
        any = TRUE;
    }
    return any;
}

/* Our own processes are gone, so whoever is on the card now is another program. */
static void excuse_crowding(const Sitting *sitting, const Rack *after)
{
    const Outcome *outcome = sitting->attempt.outcome;
    const Failure *cause = outcome->state == CELL_FAILED ? outcome->failures->pdata[0] : NULL;
    if (!cause || cause->category != CATEGORY_GPU_OUT_OF_MEMORY)
        return;
    EACH (const Card, card, sitting->cards) {
        if (sharing_explains_out_of_memory(card, rack_find(after, card->uuid),
                                           sitting->demand->step->memory)) {
            disown_tests(sitting, "the card ran out of memory while another program was using it too");
            return;
        }
    }
}

/* The fault is this machine's, so in a pool another node may do better. */
static Sequel blame_machine(const Sitting *sitting, const char *when, const TrialDiagnosis *diagnosis)
{
    if (supervise_is_cancelled()) {
        disown_tests(sitting, "stopped in the CUDA trial");
        return SEQUEL_NONE;
    }
    g_autofree char *reason = g_strdup_printf("%s%s. Fix: %s", when, diagnosis->problem, diagnosis->fix);
    disown_tests(sitting, reason);
    return SEQUEL_OTHER_NODE;
}

static Sequel judge_failed_trial(const Sitting *sitting, const TrialDiagnosis *diagnosis)
{
    step_begin(&sitting->attempt, STEP_GPU_TEST);
    g_autoptr(Rack) after = nvml_survey();
    if (quarantine_the_sick(sitting, after))
        return SEQUEL_OTHER_CARDS;
    /* A program that came in since the lease may have taken the memory, or the only context. */
    EACH (const Card, card, sitting->cards)
        if (card_state(rack_find(after, card->uuid)) == CARD_BUSY)
            return SEQUEL_CARDS;
    return blame_machine(sitting, "", diagnosis);
}

static Sequel run_tests(const Sitting *sitting)
{
    Outcome *outcome = sitting->attempt.outcome;
    g_autofree char *uuids = g_strjoinv(",", sitting->job->gpu.cards);
    if (test_step_run(&sitting->attempt, STEP_GPU_TEST, sitting->demand->step, uuids))
        outcome->state = CELL_PASSED;

    gboolean used = FALSE;
    EACH (const Vigil, vigil, sitting->vigils)
        used |= vigil_saw_use(vigil);
    g_autoptr(Rack) after = nvml_survey();
    if (quarantine_the_sick(sitting, after))
        return SEQUEL_OTHER_CARDS;
    if (outcome->state == CELL_FAILED || outcome->state == CELL_ERROR) {
        g_auto(TrialDiagnosis) diagnosis = access_try_cards_again(sitting->attempt.stage, sitting->cards);
        if (diagnosis.problem)
            return blame_machine(sitting, "the tests failed, and now ", &diagnosis);
        job_log_note(sitting->attempt.log, "CUDA still works: the trial kernel ran again");
    }
    excuse_crowding(sitting, after);
    if (outcome->state == CELL_PASSED || outcome->state == CELL_FAILED)
        record_evidence(sitting, used);
    return SEQUEL_NONE;
}

/* The trial runs under every lease. A pass that was remembered could be out of date, and many tests skip
 * themselves and exit with 0 when CUDA does not start. */
static Sequel sit(Sitting *sitting)
{
    introduce_cards(sitting);
    EACH (const Card, card, sitting->cards)
        g_ptr_array_add(sitting->vigils, vigil_new(card));
    gint64 start = g_get_monotonic_time();
    g_auto(TrialDiagnosis) diagnosis = access_try_cards(sitting->attempt.stage, sitting->cards);
    if (diagnosis.problem)
        return judge_failed_trial(sitting, &diagnosis);
    job_log_note(sitting->attempt.log, "CUDA works: a trial kernel ran in %.1f s",
                 (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND);

    /* Neither the trial's use of the card nor its time is the step's. */
    EACH (Vigil, vigil, sitting->vigils)
        vigil_forget_use(vigil);
    sitting->attempt.deadline = job_deadline(sitting->job);
    return run_tests(sitting);
}

static gboolean use_cards(const Job *job, const Recipe *recipe, JobResult *result, GError **error)
{
    g_autoptr(Rack) rack = nvml_survey();
    quarantine_look_up(job->gpu.home, rack);
    g_autoptr(GPtrArray) cards = find_cards(job, rack);
    if (!cards) {
        result->sequel = SEQUEL_CARDS;
        return TRUE;
    }
    const char *sanitizer = recipe->gpu_test.sanitizer;
    g_autoptr(JobLog) log = job_log_open(job->log, job->limits.log, error);
    g_autoptr(Stage) stage = log ? stage_new(job, recipe, job->axes, job->workspace, error) : NULL;
    if (!stage)
        return FALSE;
    Attempt attempt = {stage, log, &result->outcome, job_deadline(job)};
    g_autoptr(GError) problem = NULL;
    gboolean opened = access_open_cards(stage, cards, &problem);
    if (!opened || (sanitizer && !access_add_sanitizer(stage, sanitizer, &problem))) {
        step_give_up(&attempt, problem->message);
        result->sequel = opened ? SEQUEL_NONE : SEQUEL_OTHER_NODE;
        return TRUE;
    }
    g_autoptr(Demand) demand = demand_new(&recipe->gpu_test, job->axes, result->manifest);
    g_autoptr(GPtrArray) vigils = g_ptr_array_new_with_free_func((GDestroyNotify)vigil_free);
    result->sequel = sit(&(Sitting){job, demand, rack, cards, vigils, attempt});
    return TRUE;
}

gboolean gpu_test_execute(const Job *job, const Recipe *recipe, JobResult *result, GError **error)
{
    g_autoptr(GError) problem = NULL;
    Tenant tenant = {.store = job->gpu.store, .build = job->gpu.build, .cell = job->gpu.cell};
    g_autoptr(Lease) lease = lease_take(job->gpu.cards, &tenant, &problem);
    if (lease)
        return use_cards(job, recipe, result, error);
    if (problem->code != HEDDLE_ERROR_CONFLICT) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    result->sequel = SEQUEL_CARDS;
    return TRUE;
}
