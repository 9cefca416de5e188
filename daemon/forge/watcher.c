#include "daemon/forge/watcher.h"

#include "daemon/scheduler/terms.h"
#include "daemon/store/watches.h"
#include "matrix/model/each.h"
#include "runners/local/child.h"

#define MOST_LOOKS 4

struct Watcher {
    const Config *config;
    Store *store;
    Scheduler *scheduler;
    guint timer;      /* 0 once it is stopping */
    GPtrArray *looks; /* Look, under way */
};

typedef struct {
    Watcher *watcher;
    Project *project;
    gint64 last_build;
    Child *child;
} Look;

static void look_free(Look *look)
{
    project_free(look->project);
    g_free(look);
}

static void record(const Look *look, const json_t *answer, const GError *failure)
{
    Store *store = look->watcher->store;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Overview) overview = answer ? overview_from_json(answer, &problem) : NULL;
    if (overview && store_record_look(store, look->project, look->last_build, overview, &problem))
        scheduler_wake(look->watcher->scheduler);
    else
        store_record_failed_look(store, look->project->id, (problem ? problem : failure)->message, NULL);
}

static void on_looked(const json_t *answer, const GError *failure, gpointer context)
{
    Look *look = context;
    if (look->watcher->timer)
        record(look, answer, failure);
    g_ptr_array_remove(look->watcher->looks, look);
}

static void start_look(Watcher *watcher, const DueLook *due)
{
    EACH (const Look, look, watcher->looks)
        if (g_str_equal(look->project->name, due->project))
            return;
    Project *project = store_find_project(watcher->store, due->project, SIGHT_ALL, NULL);
    if (!project)
        return;
    g_autofree char *mirrors = project_mirrors(watcher->config->home, project->id);
    CheckoutRequest checkout = terms_request(watcher->config, project, &(Order){0}, FALSE).checkout;
    g_autofree char *default_ref = terms_default_ref(project, &(Order){0});
    checkout.ref = default_ref;
    checkout.mirrors = mirrors;
    g_autoptr(json_t) request = checkout_request_to_json(&checkout);
    Look *look = g_new(Look, 1);
    *look = (Look){watcher, project, due->last_build,
                   child_start(ROLE_OVERVIEW, request, watcher->config->time_limit, on_looked, look)};
    g_ptr_array_add(watcher->looks, look);
}

static gboolean on_tick(gpointer context)
{
    Watcher *watcher = context;
    g_autoptr(GPtrArray) due = store_list_due_looks(watcher->store, NULL);
    for (guint i = 0; due && i < due->len && watcher->looks->len < MOST_LOOKS; i++)
        start_look(watcher, due->pdata[i]);
    return G_SOURCE_CONTINUE;
}

Watcher *watcher_new(const Config *config, Store *store, Scheduler *scheduler)
{
    Watcher *watcher = g_new(Watcher, 1);
    *watcher = (Watcher){config, store, scheduler, g_timeout_add_seconds(1, on_tick, watcher),
                         g_ptr_array_new_with_free_func((GDestroyNotify)look_free)};
    return watcher;
}

void watcher_free(Watcher *watcher)
{
    g_clear_handle_id(&watcher->timer, g_source_remove);
    EACH (const Look, look, watcher->looks)
        child_stop(look->child);
    while (watcher->looks->len > 0)
        g_main_context_iteration(NULL, TRUE);
    g_ptr_array_unref(watcher->looks);
    g_free(watcher);
}
