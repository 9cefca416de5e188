#include "daemon/scheduler/scheduler.h"

#include "daemon/scheduler/disk.h"
#include "daemon/scheduler/open_build.h"
#include "daemon/scheduler/retention.h"
#include "matrix/model/each.h"
#include "runners/sandbox/cgroup.h"
#include "runners/sandbox/check.h"
#include "runners/sandbox/sandbox.h"

#include <unistd.h>

/* Checkouts hold no slot, so that a slow remote keeps no other project waiting. */
#define MAX_PREPARING 8
/* Each keeps its workspace, so a card that is slow or taken must not fill the disk. */
#define MAX_GPU_TURNS 32
#define RETRY_SECONDS 5
#define JANITOR_SECONDS 600

struct Scheduler {
    Workshop workshop;
    Janitor *janitor;
    GSource *alarm;
    GPtrArray *open; /* OpenBuild, oldest first */
    gboolean stopping;
    gboolean disk_is_full;
    GHashTable *setbacks; /* how often each build was put back, by its id */
    int draining, jobs;   /* atomic */
    guint janitor_timer;
    guint pause; /* the timer that ends a pause after trouble, or 0 */
};

static void tell(const Scheduler *scheduler, ChangeKind kind, const GError *error)
{
    const SchedulerSettings *settings = &scheduler->workshop.settings;
    settings->on_change(&(Change){.kind = kind, .error = error}, settings->context);
}

/* Someone at a terminal is better served by an error than by a wait. */
static gboolean has_disk(const Scheduler *scheduler, GError **error)
{
    const SchedulerSettings *settings = &scheduler->workshop.settings;
    return settings->interactive || disk_check(settings->config, error);
}

static void watch_disk(Scheduler *scheduler)
{
    g_autoptr(GError) error = NULL;
    gboolean full = !has_disk(scheduler, &error);
    if (full)
        g_source_set_ready_time(scheduler->alarm, g_get_monotonic_time() + G_TIME_SPAN_SECOND);
    if (full == scheduler->disk_is_full)
        return;
    scheduler->disk_is_full = full;
    tell(scheduler, full ? CHANGE_TROUBLE : CHANGE_RESUMED, error);
    janitor_make_round(scheduler->janitor);
}

static gboolean may_start(const Scheduler *scheduler)
{
    return !scheduler->disk_is_full && !scheduler->draining;
}

static int count_setbacks(const Scheduler *scheduler, gint64 build)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(scheduler->setbacks, GSIZE_TO_POINTER(build)));
}

static gboolean on_pause_over(gpointer context)
{
    Scheduler *scheduler = context;
    scheduler->pause = 0;
    scheduler_wake(scheduler);
    return G_SOURCE_REMOVE;
}

static void take_a_pause(Scheduler *scheduler)
{
    if (!scheduler->pause)
        scheduler->pause = g_timeout_add_seconds(RETRY_SECONDS, on_pause_over, scheduler);
}

static OpenBuild *find_open(const Scheduler *scheduler, gint64 id)
{
    EACH (OpenBuild, open, scheduler->open)
        if (open_build_id(open) == id)
            return open;
    return NULL;
}

/* A project's next build is checked out only when those before it have too little left to fill the slots. */
static gboolean has_room_for(const Scheduler *scheduler, const PendingBuild *pending)
{
    int preparing = 0, ready = 0, gpu_turns = 0;
    EACH (const OpenBuild, open, scheduler->open) {
        preparing += open_build_is_preparing(open);
        if (open_build_project(open) != pending->project)
            continue;
        if (open_build_is_preparing(open))
            return FALSE;
        if (pending->background || !open_build_candidate(open).background) {
            ready += open_build_count_ready(open);
            gpu_turns += open_build_count_gpu_turns(open);
        }
    }
    const Config *config = scheduler->workshop.settings.config;
    return preparing < MAX_PREPARING && gpu_turns < MAX_GPU_TURNS + pools_count_jobs(config->pools, TRUE) &&
           ready < config_count_places(config);
}

static void follow_queue(Scheduler *scheduler)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) queue = store_list_pending(scheduler->workshop.settings.store, &error);
    if (!queue) {
        tell(scheduler, CHANGE_TROUBLE, error);
        take_a_pause(scheduler);
        return;
    }
    EACH (const PendingBuild, pending, queue) {
        OpenBuild *open = find_open(scheduler, pending->id);
        if (open && pending->cancel_reason)
            open_build_cancel(open, pending->cancel_reason);
        else if (!open && !scheduler->pause &&
                 (pending->cancel_reason || (may_start(scheduler) && has_room_for(scheduler, pending))))
            g_ptr_array_add(scheduler->open, open_build_new(&scheduler->workshop, pending));
    }
}

static gboolean start_a_job(Scheduler *scheduler)
{
    int count = (int)scheduler->open->len;
    g_autofree Candidate *candidates = g_new(Candidate, count);
    for (int i = 0; i < count; i++)
        candidates[i] = open_build_candidate(scheduler->open->pdata[i]);
    const Config *config = scheduler->workshop.settings.config;
    /* With no slots, a fetch still runs here. */
    Capacity capacity = {MAX(config->slots, 1), (int)g_get_num_processors(), config->memory,
                         backends_room(scheduler->workshop.backends)};
    Choice choice = choice_make(candidates, count, &capacity);
    if (choice.candidate >= 0)
        open_build_start_job(scheduler->open->pdata[choice.candidate], &choice);
    return choice.candidate >= 0;
}

static void close_what_is_over(Scheduler *scheduler)
{
    for (guint i = 0; i < scheduler->open->len;) {
        gint64 id = open_build_id(scheduler->open->pdata[i]);
        if (!open_build_is_over(scheduler->open->pdata[i])) {
            i++;
        } else if (open_build_close(g_ptr_array_steal_index(scheduler->open, i))) {
            g_hash_table_remove(scheduler->setbacks, GSIZE_TO_POINTER(id));
        } else {
            g_hash_table_insert(scheduler->setbacks, GSIZE_TO_POINTER(id),
                                GINT_TO_POINTER(count_setbacks(scheduler, id) + 1));
            take_a_pause(scheduler);
        }
    }
}

/* Those with no running cell are not worth waiting for. */
static void put_back_idle_builds(const Scheduler *scheduler)
{
    EACH (OpenBuild, open, scheduler->open)
        if (!open_build_is_over(open) && !open_build_count_jobs(open) && !open_build_count_gpu_turns(open))
            open_build_abandon(open);
}

static void count_jobs(Scheduler *scheduler)
{
    int jobs = 0;
    EACH (const OpenBuild, open, scheduler->open)
        jobs += open_build_count_jobs(open);
    g_atomic_int_set(&scheduler->jobs, jobs);
}

static gboolean on_alarm(GSource *alarm, G_GNUC_UNUSED GSourceFunc callback, gpointer context)
{
    Scheduler *scheduler = context;
    g_source_set_ready_time(alarm, -1);
    watch_disk(scheduler);
    while (may_start(scheduler) && start_a_job(scheduler))
        continue;
    if (!scheduler->stopping)
        follow_queue(scheduler);
    if (scheduler->draining)
        put_back_idle_builds(scheduler);
    close_what_is_over(scheduler);
    count_jobs(scheduler);
    if (scheduler->draining && scheduler->open->len == 0)
        tell(scheduler, CHANGE_DRAINED, NULL);
    return G_SOURCE_CONTINUE;
}

static gboolean on_janitor_timer(gpointer janitor)
{
    janitor_make_round(janitor);
    return G_SOURCE_CONTINUE;
}

static void sweep_up_after_last_time(Scheduler *scheduler)
{
    g_autoptr(GDir) work = g_dir_open(scheduler->workshop.work, 0, NULL);
    for (const char *name; work && (name = g_dir_read_name(work));) {
        g_autofree char *folder = g_build_filename(scheduler->workshop.work, name, NULL);
        janitor_remove_folder(scheduler->janitor, folder);
    }
    janitor_make_round(scheduler->janitor);
}

Scheduler *scheduler_new(const SchedulerSettings *settings, GError **error)
{
    static GSourceFuncs alarm_functions = {.dispatch = on_alarm};
    cgroup_prepare();
    cgroup_sweep();
    if (settings->config->sandbox && !sandbox_check(error))
        return NULL;
    if (!settings->interactive && !retention_set_orphans_aside(settings->store, error))
        return NULL;

    Backends *backends = backends_open(settings->config->pools, store_folder(settings->store));
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){
        .workshop = {*settings, scheduler, store_work_folder(settings->store), backends,
                     card_queue_new(settings->config, backends_room(backends))},
        .janitor = janitor_new(settings->store, settings->config),
        .alarm = g_source_new(&alarm_functions, sizeof(GSource)),
        .open = g_ptr_array_new(),
        .setbacks = g_hash_table_new(NULL, NULL),
    };
    g_source_set_callback(scheduler->alarm, NULL, scheduler, NULL);
    g_source_attach(scheduler->alarm, NULL);
    if (!settings->interactive) {
        sweep_up_after_last_time(scheduler);
        scheduler->janitor_timer =
            g_timeout_add_seconds(JANITOR_SECONDS, on_janitor_timer, scheduler->janitor);
    }
    scheduler_wake(scheduler);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    scheduler->stopping = TRUE;
    EACH (OpenBuild, open, scheduler->open)
        open_build_abandon(open);
    scheduler_wake(scheduler);
    while (scheduler->open->len > 0)
        g_main_context_iteration(NULL, TRUE);

    card_queue_free(scheduler->workshop.cards);
    backends_close(scheduler->workshop.backends);
    g_clear_handle_id(&scheduler->pause, g_source_remove);
    g_clear_handle_id(&scheduler->janitor_timer, g_source_remove);
    g_source_destroy(scheduler->alarm);
    g_source_unref(scheduler->alarm);
    janitor_free(scheduler->janitor);
    rmdir(scheduler->workshop.work);
    g_free(scheduler->workshop.work);
    g_ptr_array_unref(scheduler->open);
    g_hash_table_unref(scheduler->setbacks);
    g_free(scheduler);
}

void scheduler_drain(Scheduler *scheduler)
{
    g_atomic_int_set(&scheduler->draining, TRUE);
    put_back_idle_builds(scheduler);
    scheduler_wake(scheduler);
}

gboolean scheduler_may_put_back(const Scheduler *scheduler, gint64 build)
{
    const SchedulerSettings *settings = &scheduler->workshop.settings;
    return !settings->interactive && count_setbacks(scheduler, build) + 1 < settings->config->attempts;
}

gboolean scheduler_blames_disk(const Scheduler *scheduler, gint64 build, GError **error)
{
    return scheduler_may_put_back(scheduler, build) && !has_disk(scheduler, error);
}

void scheduler_wake(Scheduler *scheduler)
{
    g_source_set_ready_time(scheduler->alarm, 0);
}

Janitor *scheduler_janitor(const Scheduler *scheduler)
{
    return scheduler->janitor;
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
    return has_disk(scheduler, &error)
               ? NULL
               : g_strconcat("the queue is paused until there is room, since ", error->message, NULL);
}
