#include "runners/job/steps/gpu_reuse.h"

#include "matrix/gpu/allocate.h"
#include "matrix/model/each.h"
#include "matrix/verdict/card_outcome.h"
#include "matrix/verdict/card_verdict.h"
#include "runners/gpu/card_query.h"
#include "runners/job/cache/cache_key.h"
#include "runners/job/cache/gpu_result_cache.h"
#include "runners/job/cache/machine_files.h"
#include "runners/job/input_workspace.h"

json_t *gpu_reuse_begin(const Job *job)
{
    gint64 started = g_get_real_time();
    g_autofree char *machine = gpu_result_cache_applies(job) && input_workspace_begin_use(job->workspace)
                                   ? cache_key_of_machine(job)
                                   : NULL;
    return machine ? json_pack("{ss sI so}", "machine", machine, "started", (json_int_t)started, "origin",
                               reuse_origin_to_json(&job->cache.self))
                   : NULL;
}

json_t *gpu_reuse_end(json_t *begun, const Outcome *outcome, const CardObserver *observer)
{
    const Step *step = outcome_find_step(outcome, STEP_GPU_TEST);
    gboolean flaky = step->retries > 0;
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    EACH (TestResult, test, outcome->tests) {
        if (!g_str_equal(test->step, STEP_GPU_TEST))
            continue;
        flaky |= test->flaky;
        g_ptr_array_add(tests, test);
    }
    if (step->state == STEP_FAILED || flaky)
        return json_false();
    if (!begun || outcome->state != CELL_PASSED)
        return NULL;
    Outcome own = *outcome;
    own.tests = tests;
    json_object_set_new(begun, "outcome", outcome_to_json(&own));
    json_object_set(begun, "launches", card_observer_launches(observer));
    return json_incref(begun);
}

/* One of the suitable Cards for each UsedCard, or NULL. */
static GPtrArray *match_cards(const GPtrArray *used, const GPtrArray *suitable, const char *driver)
{
    g_autoptr(GPtrArray) matched = g_ptr_array_new();
    EACH (const UsedCard, earlier, used) {
        Card *equal = NULL;
        EACH (Card, card, suitable)
            if (g_strcmp0(card->model, earlier->model) == 0 && !g_ptr_array_find(matched, card, NULL))
                equal = card;
        if (!equal || g_strcmp0(driver, earlier->driver) != 0)
            return NULL;
        g_ptr_array_add(matched, equal);
    }
    return matched->len ? g_steal_pointer(&matched) : NULL;
}

static void add_step(Outcome *outcome, Outcome *earlier, const json_t *pass, JobLog *log)
{
    const Step *ran = outcome_find_step(earlier, STEP_GPU_TEST);
    Step *step = outcome_add_step(outcome, STEP_GPU_TEST, STEP_PASSED);
    memcpy(step->tests, ran->tests, sizeof step->tests);
    step->counted = ran->counted;
    step->reused_from = reuse_origin_from_json(json_object_get(pass, "origin"));
    g_ptr_array_extend_and_steal(outcome->tests, g_steal_pointer(&earlier->tests));
    EACH (const UsedCard, card, earlier->cards)
        outcome_add_card(outcome, card);
    outcome->state = CELL_PASSED;

    const UsedCard *card = earlier->cards->pdata[0];
    g_autofree char *build = reuse_origin_describe(&step->reused_from);
    step->line =
        job_log_note(log,
                     "step " STEP_GPU_TEST " is not run again: its result is reused from cell "
                     "%" G_GINT64_FORMAT " of %s, which passed with the same inputs on %s with driver %s",
                     step->reused_from.cell, build, card->model, card->driver);
}

/* The cell may have other kernels than the earlier one, in files that are no inputs. So the launches are
 * judged afresh. */
static gboolean take_pass(const Job *job, const json_t *pass, const LeasedCards *suitable, Outcome *outcome)
{
    g_auto(Outcome) earlier;
    outcome_from_json(&earlier, json_object_get(pass, "outcome"));
    g_autoptr(GPtrArray) cards = match_cards(earlier.cards, suitable->cards, suitable->inventory->driver);
    if (!cards || machine_files_changed_since(job, decode_integer(pass, "started")))
        return FALSE;
    g_autoptr(JobLog) log = job_log_open(job->log, job->limits.log, NULL);
    LeasedCards equal = {suitable->inventory, cards, suitable->requirements, suitable->kernels};
    g_autoptr(CardObservations) observed =
        log ? launch_record_replay(json_object_get(pass, "launches"), &equal) : NULL;
    if (!observed)
        return FALSE;
    add_step(outcome, &earlier, pass, log);
    CardVerdict verdict = card_verdict_of_launches(observed);
    card_outcome_update(outcome, observed, &verdict);
    if (verdict.reason)
        job_log_note(log, "%s", verdict.reason);
    g_free(verdict.reason);
    return TRUE;
}

gboolean gpu_reuse_take_pass(const Job *job, const Recipe *recipe, JobResult *result)
{
    g_autoptr(json_t) passes = job->gpu.passes ? json_incref(job->gpu.passes) : gpu_result_cache_find(job);
    g_autofree char *machine = json_array_size(passes) ? cache_key_of_machine(job) : NULL;
    if (!machine)
        return FALSE;
    g_autoptr(json_t) answer = card_query_run();
    g_autoptr(GpuInventory) inventory =
        card_query_read(answer, job->gpu.home, *job->gpu.cards ? job->gpu.cards : job->gpu.allowed);
    g_autoptr(GpuRequirements) requirements =
        gpu_requirements_new(&recipe->gpu_test, job->axes, result->manifest);
    g_autoptr(GPtrArray) cards = gpu_allocate_list_suitable(requirements, inventory);
    const LeasedCards suitable = {inventory, cards, requirements, result->kernels};
    for (size_t i = 0; i < json_array_size(passes); i++) {
        const json_t *pass = json_array_get(passes, i);
        if (g_strcmp0(peek_text(pass, "machine"), machine) == 0 &&
            take_pass(job, pass, &suitable, &result->outcome))
            return TRUE;
    }
    return FALSE;
}
