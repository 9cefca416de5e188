#include "daemon/scheduler/scheduler.h"

#include "daemon/scheduler/active_build.h"
#include "daemon/scheduler/active_build_jobs.h"
#include "daemon/scheduler/benchmark_phase.h"
#include "daemon/scheduler/publish_phase.h"
#include "daemon/scheduler/save_verdict.h"
#include "daemon/service/retention.h"
#include "matrix/model/each.h"
#include "runners/sandbox/cgroup.h"
#include "runners/sandbox/sandbox.h"
#include "runners/sandbox/sandbox_check.h"

#include <unistd.h>

/* Checkouts hold no slot, so that a slow remote keeps no other project waiting. */
#define MAX_PREPARING 8
/* Of one project. A build whose cells are held back until a card is free keeps its checkout. So does one
 * with benchmarks to run, which newer builds' tests would otherwise overtake for ever. */
#define MAX_HELD_BACK_BUILDS 4
#define RETRY_SECONDS 5
#define JANITOR_SECONDS 600

struct Scheduler {
    SchedulerContext shared;
    GPtrArray *active; /* ActiveBuild, oldest first */
    gboolean stopping;
    gboolean disk_is_full;
    GHashTable *retries; /* how often each build was requeued, by its id */
    int draining, jobs;  /* atomic */
    guint janitor_timer;
    guint pause; /* the timer that ends a pause after an error, or 0 */
};

static void notify(const Scheduler *scheduler, SchedulerChangeKind kind, const GError *error)
{
    const SchedulerSettings *settings = &scheduler->shared.settings;
    settings->on_change(&(SchedulerChange){.kind = kind, .error = error}, settings->context);
}

static void watch_disk(Scheduler *scheduler)
{
    g_autoptr(GError) error = NULL;
    gboolean full = !scheduler_context_has_disk(&scheduler->shared, &error);
    if (full)
        g_source_set_ready_time(scheduler->shared.wakeup, g_get_monotonic_time() + G_TIME_SPAN_SECOND);
    if (full == scheduler->disk_is_full)
        return;
    scheduler->disk_is_full = full;
    notify(scheduler, full ? CHANGE_PAUSED : CHANGE_RESUMED, error);
    janitor_sweep(scheduler->shared.janitor);
}

static gboolean may_start(const Scheduler *scheduler)
{
    return !scheduler->disk_is_full && !scheduler->draining;
}

static int count_retries(const Scheduler *scheduler, gint64 build)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(scheduler->retries, GSIZE_TO_POINTER(build)));
}

static gboolean on_pause_over(gpointer context)
{
    Scheduler *scheduler = context;
    scheduler->pause = 0;
    scheduler_wake(scheduler);
    return G_SOURCE_REMOVE;
}

static void start_pause(Scheduler *scheduler)
{
    if (!scheduler->pause)
        scheduler->pause = g_timeout_add_seconds(RETRY_SECONDS, on_pause_over, scheduler);
}

static ActiveBuild *find_active(const Scheduler *scheduler, gint64 id)
{
    EACH (ActiveBuild, active, scheduler->active)
        if (active->id == id)
            return active;
    return NULL;
}

/* A project's next build is checked out only when its earlier builds have too few jobs left to fill the
 * slots. */
static gboolean has_room_for(const Scheduler *scheduler, const PendingBuild *pending)
{
    int preparing = 0, ready = 0, held_back = 0;
    EACH (const ActiveBuild, active, scheduler->active) {
        preparing += active_build_is_preparing(active);
        if (active->project != pending->project)
            continue;
        if (active_build_is_preparing(active))
            return FALSE;
        if (pending->background || !active_build_candidate(active).background) {
            ready += active_build_count_ready(active);
            held_back += cell_queue_count_held_back(active->waiting) > 0 || active->benchmarks->len > 0;
        }
    }
    const Config *config = scheduler->shared.settings.config;
    return preparing < MAX_PREPARING && held_back < MAX_HELD_BACK_BUILDS &&
           ready < config_total_slots(config);
}

/* Lets the builds go on whose awaited build has ended. A project prepares one build at a time, in order, so
 * that each finds the hash of the one before it. */
static void resume_waiting_builds(const Scheduler *scheduler)
{
    g_autoptr(GHashTable) preparing = g_hash_table_new(g_int64_hash, g_int64_equal),
                          unfinished = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH (ActiveBuild, active, scheduler->active) {
        if (!active->carried)
            g_hash_table_add(unfinished, &active->id);
        if (active_build_is_preparing(active))
            g_hash_table_add(preparing, &active->project);
    }
    EACH (ActiveBuild, active, scheduler->active) {
        if (!active->awaited || g_hash_table_contains(unfinished, &active->awaited) ||
            g_hash_table_contains(preparing, &active->project))
            continue;
        active_build_try_to_carry(active);
        if (active_build_is_preparing(active))
            g_hash_table_add(preparing, &active->project);
    }
}

static void read_queue(Scheduler *scheduler)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) queue = store_list_pending(scheduler->shared.settings.store, &error);
    if (!queue) {
        notify(scheduler, CHANGE_PAUSED, error);
        start_pause(scheduler);
        return;
    }
    EACH (const PendingBuild, pending, queue) {
        ActiveBuild *active = find_active(scheduler, pending->id);
        if (active && pending->cancel_reason)
            active_build_cancel(active, pending->cancel_reason);
        else if (!active && !scheduler->pause &&
                 (pending->cancel_reason || (may_start(scheduler) && has_room_for(scheduler, pending))))
            g_ptr_array_add(scheduler->active, active_build_new(&scheduler->shared, pending,
                                                                count_retries(scheduler, pending->id)));
    }
}

static void hold_back_cells_for_cards(const Scheduler *scheduler)
{
    int count = (int)scheduler->active->len;
    g_autofree CardBacklog *builds = g_new(CardBacklog, count);
    for (int i = 0; i < count; i++)
        builds[i] = active_build_card_backlog(scheduler->active->pdata[i]);
    card_backlog_decide(builds, count);
    for (int i = 0; i < count; i++)
        cell_queue_hold_back(((const ActiveBuild *)scheduler->active->pdata[i])->waiting,
                             !builds[i].may_build);
}

static gboolean start_a_job(Scheduler *scheduler)
{
    hold_back_cells_for_cards(scheduler);
    int count = (int)scheduler->active->len;
    g_autofree Candidate *candidates = g_new(Candidate, count);
    for (int i = 0; i < count; i++)
        candidates[i] = active_build_candidate(scheduler->active->pdata[i]);
    const Config *config = scheduler->shared.settings.config;
    /* Even with `slots: 0`, a fetch runs on this machine. */
    Capacity capacity = {MAX(config->slots, 1), (int)g_get_num_processors(), config->memory,
                         backends_spare_capacity(scheduler->shared.backends)};
    PolicyDecision decision = policy_pick_next(candidates, count, &capacity);
    if (decision.candidate >= 0)
        active_build_start_job(scheduler->active->pdata[decision.candidate], &decision);
    return decision.candidate >= 0;
}

static void close_finished_builds(Scheduler *scheduler)
{
    for (guint i = 0; i < scheduler->active->len;) {
        ActiveBuild *active = scheduler->active->pdata[i];
        gint64 id = active->id;
        if (active_build_is_over(active))
            save_verdict(active);
        if (!active_build_is_over(active)) {
            i++;
        } else if (active_build_close(g_ptr_array_steal_index(scheduler->active, i))) {
            g_hash_table_remove(scheduler->retries, GSIZE_TO_POINTER(id));
        } else {
            g_hash_table_insert(scheduler->retries, GSIZE_TO_POINTER(id),
                                GINT_TO_POINTER(count_retries(scheduler, id) + 1));
            start_pause(scheduler);
        }
    }
}

/* While draining, a build with no running cell is not worth waiting for. */
static void requeue_idle_builds(const Scheduler *scheduler)
{
    EACH (ActiveBuild, active, scheduler->active)
        if (!active_build_is_over(active) && !active_build_count_jobs(active) &&
            !active_build_count_gpu_phases(active) && !active->recording)
            active_build_requeue(active);
}

static void count_jobs(Scheduler *scheduler)
{
    int jobs = 0;
    EACH (const ActiveBuild, active, scheduler->active)
        jobs += active_build_count_jobs(active);
    g_atomic_int_set(&scheduler->jobs, jobs);
}

static gboolean on_wakeup(GSource *wakeup, G_GNUC_UNUSED GSourceFunc callback, gpointer context)
{
    Scheduler *scheduler = context;
    g_source_set_ready_time(wakeup, -1);
    watch_disk(scheduler);
    while (may_start(scheduler) && start_a_job(scheduler))
        continue;
    if (!scheduler->stopping)
        read_queue(scheduler);
    EACH (ActiveBuild, active, scheduler->active)
        publish_phase_advance(active);
    if (scheduler->draining)
        requeue_idle_builds(scheduler);
    EACH (const ActiveBuild, active, scheduler->active)
        benchmark_phase_stop_all(active);
    close_finished_builds(scheduler);
    if (may_start(scheduler) && !scheduler->pause)
        resume_waiting_builds(scheduler);
    count_jobs(scheduler);
    if (scheduler->draining && scheduler->active->len == 0)
        notify(scheduler, CHANGE_DRAINED, NULL);
    return G_SOURCE_CONTINUE;
}

static gboolean on_janitor_timer(gpointer janitor)
{
    janitor_sweep(janitor);
    return G_SOURCE_CONTINUE;
}

static void clean_up_previous_run(Scheduler *scheduler)
{
    g_autoptr(GDir) work = g_dir_open(scheduler->shared.work, 0, NULL);
    for (const char *name; work && (name = g_dir_read_name(work));) {
        g_autofree char *folder = g_build_filename(scheduler->shared.work, name, NULL);
        janitor_remove_folder(scheduler->shared.janitor, folder);
    }
    janitor_reclassify(scheduler->shared.janitor);
    janitor_sweep(scheduler->shared.janitor);
}

Scheduler *scheduler_new(const SchedulerSettings *settings, GError **error)
{
    static GSourceFuncs wakeup_functions = {.dispatch = on_wakeup};
    cgroup_prepare();
    cgroup_sweep();
    if (settings->config->sandbox && !sandbox_check(error))
        return NULL;
    if (!settings->interactive && !retention_move_orphans_to_trash(settings->store, error))
        return NULL;

    Backends *backends = backends_open(settings->config->pools, store_folder(settings->store));
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){
        .shared = {.settings = *settings,
                   .wakeup = g_source_new(&wakeup_functions, sizeof(GSource)),
                   .janitor = janitor_new(settings->store, settings->config),
                   .recorder = recorder_new(),
                   .work = store_work_folder(settings->store),
                   .backends = backends,
                   .cards = card_queue_new(settings->config, backends_spare_capacity(backends))},
        .active = g_ptr_array_new(),
        .retries = g_hash_table_new(NULL, NULL),
    };
    g_source_set_callback(scheduler->shared.wakeup, NULL, scheduler, NULL);
    g_source_attach(scheduler->shared.wakeup, NULL);
    if (!settings->interactive) {
        clean_up_previous_run(scheduler);
        scheduler->janitor_timer =
            g_timeout_add_seconds(JANITOR_SECONDS, on_janitor_timer, scheduler->shared.janitor);
    }
    scheduler_wake(scheduler);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    scheduler->stopping = TRUE;
    EACH (ActiveBuild, active, scheduler->active)
        active_build_requeue(active);
    scheduler_wake(scheduler);
    while (scheduler->active->len > 0)
        g_main_context_iteration(NULL, TRUE);

    card_queue_free(scheduler->shared.cards);
    backends_close(scheduler->shared.backends);
    g_clear_handle_id(&scheduler->pause, g_source_remove);
    g_clear_handle_id(&scheduler->janitor_timer, g_source_remove);
    g_source_destroy(scheduler->shared.wakeup);
    g_source_unref(scheduler->shared.wakeup);
    recorder_free(scheduler->shared.recorder);
    janitor_free(scheduler->shared.janitor);
    rmdir(scheduler->shared.work);
    g_free(scheduler->shared.work);
    g_ptr_array_unref(scheduler->active);
    g_hash_table_unref(scheduler->retries);
    g_free(scheduler);
}

void scheduler_drain(Scheduler *scheduler)
{
    g_atomic_int_set(&scheduler->draining, TRUE);
    requeue_idle_builds(scheduler);
    scheduler_wake(scheduler);
}

void scheduler_wake(Scheduler *scheduler)
{
    scheduler_context_wake(&scheduler->shared);
}

Janitor *scheduler_janitor(const Scheduler *scheduler)
{
    return scheduler->shared.janitor;
}

int scheduler_count_jobs(const Scheduler *scheduler)
{
    return g_atomic_int_get(&scheduler->jobs);
}

char *scheduler_explain_pause(const Scheduler *scheduler)
{
    g_autoptr(GError) error = NULL;
    if (g_atomic_int_get(&scheduler->draining))
        return g_strdup("the daemon is stopping, and builds go on at its next start");
    return scheduler_context_has_disk(&scheduler->shared, &error)
               ? NULL
               : g_strconcat("the queue is paused until there is room, since ", error->message, NULL);
}
