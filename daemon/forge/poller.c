#include "daemon/forge/poller.h"

#include "daemon/scheduler/build_settings.h"
#include "daemon/service/poll.h"
#include "daemon/store/poll_state.h"
#include "matrix/model/each.h"
#include "runners/system/worker.h"

#define MAX_POLLS 4

struct Poller {
    const Config *config;
    Store *store;
    Scheduler *scheduler;
    guint timer;      /* 0 once the poller is stopping */
    GPtrArray *polls; /* RunningPoll */
};

typedef struct {
    Poller *poller;
    Project *project;
    gint64 last_build;
    Worker *worker;
} RunningPoll;

static void running_poll_free(RunningPoll *poll)
{
    project_free(poll->project);
    g_free(poll);
}

static void record(const RunningPoll *poll, const json_t *answer, const GError *failure)
{
    Store *store = poll->poller->store;
    g_autoptr(GError) problem = NULL;
    g_autoptr(RefListing) listing = answer ? ref_listing_from_json(answer, &problem) : NULL;
    if (listing && poll_apply(store, poll->project, poll->last_build, listing, &problem))
        scheduler_wake(poll->poller->scheduler);
    else
        store_record_failed_poll(store, poll->project->id, (problem ? problem : failure)->message, NULL);
}

static void on_poll_done(const json_t *answer, const GError *failure, gpointer context)
{
    RunningPoll *poll = context;
    if (poll->poller->timer)
        record(poll, answer, failure);
    g_ptr_array_remove(poll->poller->polls, poll);
}

static void start_poll(Poller *poller, const DuePoll *due)
{
    EACH (const RunningPoll, poll, poller->polls)
        if (g_str_equal(poll->project->name, due->project))
            return;
    Project *project = store_find_project(poller->store, due->project, VISIBILITY_ALL, NULL);
    if (!project)
        return;
    g_autofree char *mirrors = project_mirrors(poller->config->home, project->id);
    CheckoutRequest checkout =
        build_settings_prepare_request(poller->config, project, &(BuildRequest){0}, FALSE).checkout;
    g_autofree char *default_ref = build_settings_default_ref(project, &(BuildRequest){0});
    checkout.ref = default_ref;
    checkout.mirrors = mirrors;
    g_autoptr(json_t) request = checkout_request_to_json(&checkout);
    RunningPoll *poll = g_new(RunningPoll, 1);
    *poll = (RunningPoll){
        poller, project, due->last_build,
        worker_start(ROLE_REF_LISTING, request, poller->config->time_limit, on_poll_done, poll)};
    g_ptr_array_add(poller->polls, poll);
}

static gboolean on_tick(gpointer context)
{
    Poller *poller = context;
    g_autoptr(GPtrArray) due = poll_list_due(poller->store, NULL);
    for (guint i = 0; due && i < due->len && poller->polls->len < MAX_POLLS; i++)
        start_poll(poller, due->pdata[i]);
    return G_SOURCE_CONTINUE;
}

Poller *poller_new(const Config *config, Store *store, Scheduler *scheduler)
{
    Poller *poller = g_new(Poller, 1);
    *poller = (Poller){config, store, scheduler, g_timeout_add_seconds(1, on_tick, poller),
                       g_ptr_array_new_with_free_func((GDestroyNotify)running_poll_free)};
    return poller;
}

void poller_free(Poller *poller)
{
    g_clear_handle_id(&poller->timer, g_source_remove);
    EACH (const RunningPoll, poll, poller->polls)
        worker_stop(poll->worker);
    while (poller->polls->len > 0)
        g_main_context_iteration(NULL, TRUE);
    g_ptr_array_unref(poller->polls);
    g_free(poller);
}
