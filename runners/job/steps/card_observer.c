#include "runners/job/steps/card_observer.h"

#include "matrix/gpu/sharing.h"
#include "matrix/model/each.h"
#include "runners/gpu/card_monitor.h"
#include "runners/gpu/launch_counter.h"
#include "runners/gpu/nvml.h"
#include "runners/gpu/quarantine.h"
#include "runners/job/build_start.h"
#include "runners/job/env/gpu_access.h"
#include "runners/job/steps/built_kernels.h"
#include "runners/job/steps/compile_records.h"
#include "runners/shim/shim.h"

struct CardObserver {
    const CellAttempt *attempt;
    LeasedCards leased;
    char *uuids;
    LaunchCounter *counter;
    GPtrArray *monitors; /* CardMonitor, one for each card */
    GpuInventory *after; /* from the last query, or NULL */
    GPtrArray *notes;    /* for the log */
    json_t *launches;    /* the last run's LaunchRecord, or NULL */
    NextAction next_action;
};

/* A library that the recipe names in LD_AUDIT stays there. */
static void add_audit_library(CellEnv *env, const char *library)
{
    const char *others = g_environ_getenv(env->environment, "LD_AUDIT");
    g_autofree char *libraries = g_strjoin(":", library, others && *others ? others : NULL, NULL);
    cell_env_set_variable(env, "LD_AUDIT", libraries);
}

CardObserver *card_observer_new(const CellAttempt *attempt, const LeasedCards *leased, GError **error)
{
    CellEnv *env = attempt->env;
    LaunchCounter *counter = launch_counter_new(env->sandbox, env->wrapper_dir, env->paths.wrapper_dir,
                                                leased->kernels, build_start_read(env->workspace), error);
    if (!counter)
        return NULL;
    add_audit_library(env, launch_counter_library(counter));
    CardObserver *observer = g_new(CardObserver, 1);
    *observer = (CardObserver){
        .attempt = attempt,
        .leased = *leased,
        .uuids = g_strjoinv(",", env->job->gpu.cards),
        .counter = counter,
        .monitors = g_ptr_array_new_with_free_func((GDestroyNotify)card_monitor_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    EACH (const Card, card, leased->cards)
        g_ptr_array_add(observer->monitors, card_monitor_new(card));
    return observer;
}

void card_observer_free(CardObserver *observer)
{
    g_free(observer->uuids);
    launch_counter_free(observer->counter);
    g_ptr_array_unref(observer->monitors);
    g_clear_pointer(&observer->after, gpu_inventory_free);
    g_ptr_array_unref(observer->notes);
    json_decref(observer->launches);
    g_free(observer);
}

const char *card_observer_uuids(const CardObserver *observer)
{
    return observer->uuids;
}

static void check_processes(gpointer counter)
{
    launch_counter_check_processes(counter);
}

gboolean card_observer_start(CardObserver *observer, StepRun *run)
{
    run->periodic = (PeriodicCall){check_processes, observer->counter};
    g_autoptr(GError) error = NULL;
    return launch_counter_reset(observer->counter, &error) ||
           step_end_with_error(observer->attempt, error->message);
}

static char *quarantine(const CardObserver *observer, const Card *card, const char *fault)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *title = card_title(card);
    if (!quarantine_add(observer->attempt->env->job->gpu.home, card, fault, &error))
        return g_strdup_printf("%s failed under the tests (%s), and could not be put in quarantine: %s",
                               title, fault, error->message);
    return g_strdup_printf(
        "%s failed under the tests (%s), and is in quarantine until `heddle gpu release %s`", title, fault,
        card->uuid);
}

char *card_observer_check_health(CardObserver *observer)
{
    g_clear_pointer(&observer->after, gpu_inventory_free);
    observer->after = nvml_query_cards();
    char *reason = NULL;
    for (guint i = 0; i < observer->monitors->len; i++) {
        const Card *card = observer->leased.cards->pdata[i];
        g_autoptr(GArray) xids = g_array_new(FALSE, FALSE, sizeof(int));
        g_autofree char *fault = card_monitor_find_fault(observer->monitors->pdata[i], observer->after, xids);
        for (guint x = 0; x < xids->len; x++)
            g_ptr_array_add(observer->notes, g_strdup_printf("the driver reported Xid %d on card %d",
                                                             g_array_index(xids, int, x), card->index));
        if (!fault)
            continue;
        if (reason)
            g_ptr_array_add(observer->notes, reason);
        reason = quarantine(observer, card, fault);
        observer->next_action = NEXT_RETRY_ON_OTHER_CARDS;
    }
    return reason;
}

gboolean card_observer_saw_busy_card(const CardObserver *observer)
{
    EACH (const Card, card, observer->leased.cards)
        if (card_state(gpu_inventory_find(observer->after, card->uuid)) == CARD_BUSY)
            return TRUE;
    return FALSE;
}

CardObservations *card_observer_finish(CardObserver *observer)
{
    /* `make check` and PyTorch's `load` compile kernels in the step that runs them. */
    const CellEnv *env = observer->attempt->env;
    g_autofree char *path = g_build_filename(env->wrapper_dir, WRAPPER_DIR_RECORDS, NULL);
    g_autoptr(CompileRecords) records = compile_records_read(path, NULL);
    g_autoptr(KernelList) of_step = built_kernels_collect(env, records->cuda);

    CardObservations *observed = card_observations_new();
    g_autoptr(GHashTable) by_symbol = launch_counter_read(observer->counter, of_step, &observed->launches);
    const LaunchRecord record = {observed, by_symbol, records->cuda, of_step};
    json_decref(observer->launches);
    observer->launches = launch_record_to_json(&record);
    launch_record_apply(&record, &observer->leased);

    KernelCounts counts = kernel_list_count(observer->leased.kernels);
    if (counts.ran + counts.not_run > 0)
        g_ptr_array_add(observer->notes,
                        g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " kernels ran",
                                        counts.ran, counts.built));
    observed->fault = card_observer_check_health(observer);
    return observed;
}

json_t *card_observer_launches(const CardObserver *observer)
{
    return observer->launches;
}

void card_observer_examine_failure(CardObserver *observer, CardObservations *observed)
{
    if (observed->fault)
        return;
    /* The step's processes have ended, so any process that the query found on a card is another program. */
    const LeasedCards *leased = &observer->leased;
    EACH (const Card, card, leased->cards)
        observed->memory_shared |= sharing_explains_out_of_memory(
            card, gpu_inventory_find(observer->after, card->uuid), leased->requirements->step->memory);

    g_auto(TrialDiagnosis) diagnosis = gpu_access_run_trial_again(observer->attempt->env, leased->cards);
    if (!diagnosis.problem) {
        g_ptr_array_add(observer->notes, g_strdup("CUDA still works: the trial kernel ran again"));
    } else if (supervise_is_cancelled()) {
        observed->trial_problem = g_strdup("the CUDA trial was stopped");
    } else {
        observed->trial_problem = g_strdup_printf("%s. Fix: %s", diagnosis.problem, diagnosis.fix);
        observer->next_action = NEXT_RETRY_ON_OTHER_NODE;
    }
}

void card_observer_write_notes(CardObserver *observer)
{
    EACH (const char, note, observer->notes)
        job_log_note(observer->attempt->log, "%s", note);
    g_ptr_array_set_size(observer->notes, 0);
}

NextAction card_observer_next_action(const CardObserver *observer)
{
    return observer->next_action;
}
