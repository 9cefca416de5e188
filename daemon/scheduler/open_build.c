/* An open build's preparation and verdict. Its jobs are in build_jobs.c. */
#include "daemon/scheduler/build_state.h"

#include "daemon/scheduler/recollection.h"
#include "daemon/scheduler/terms.h"
#include "daemon/store/builds.h"
#include "matrix/model/each.h"

void open_build_tell(const OpenBuild *open, ChangeKind kind, gint64 cell, const GError *error)
{
    const SchedulerSettings *settings = &open->workshop->settings;
    settings->on_change(&(Change){kind, open->id, cell, error}, settings->context);
}

static void stop_everything(OpenBuild *open)
{
    lineup_clear(open->waiting);
    if (open->preparation)
        child_stop(open->preparation);
    open_build_stop_jobs(open);
}

void open_build_abandon(OpenBuild *open)
{
    open->abandoned = TRUE;
    stop_everything(open);
}

void open_build_cancel(OpenBuild *open, const char *reason)
{
    if (!open->cancel_reason)
        open->cancel_reason = g_strdup(reason);
    stop_everything(open);
}

void open_build_run_into_trouble(OpenBuild *open, const GError *error)
{
    open_build_abandon(open);
    open_build_tell(open, CHANGE_TROUBLE, 0, error);
}

void open_build_survive_death(OpenBuild *open, const GError *failure)
{
    if (child_has_died(failure) && scheduler_may_put_back(open->workshop->scheduler, open->id))
        open_build_run_into_trouble(open, failure);
}

gboolean open_build_is_stopping(const OpenBuild *open)
{
    return open->abandoned || open->cancel_reason;
}

static gboolean follow_remote_head(const OpenBuild *open, GError **error)
{
    const char *head = open->prepared->remote_head;
    Project *project = open->settings;
    if (!head || g_strcmp0(head, project->remote_head) == 0)
        return TRUE;
    g_free(project->remote_head);
    project->remote_head = g_strdup(head);
    return store_save_remote_head(open->store, project, error);
}

static gboolean take_plan(OpenBuild *open, GError **error)
{
    const Prepared *prepared = open->prepared;
    const char *tier = plan_tier_for_event(prepared->recipe, open->order->event);
    const SchedulerSettings *settings = &open->workshop->settings;
    open->secrets = terms_secrets(open->store, open->project, prepared, settings->interactive, error);
    if (!open->secrets || !follow_remote_head(open, error) ||
        (tier && !store_choose_tier(open->store, open->id, tier, error)) ||
        !store_plan_build(open->store, open->id, prepared->source, prepared->ancestry, prepared->ref_ancestry,
                          prepared->recipe_text, prepared->plan->cells, error) ||
        !(open->planned = store_find_build(open->store, open->id, SIGHT_ALL, error)))
        return FALSE;
    open->cache = terms_cache(settings->config, open->settings, open->order, prepared,
                              open->planned->source->ref, settings->interactive);
    GQueue queued = G_QUEUE_INIT;
    EACH (Cell, cell, open->planned->cells)
        if (cell->outcome.state == CELL_QUEUED)
            g_queue_push_tail(&queued, cell);
    open->forecasts = recollection_load(open->cache.folder);
    order_cells(&queued, open->forecasts);
    for (Cell *cell; (cell = g_queue_pop_head(&queued));)
        lineup_add(open->waiting, cell);
    open->needs_fetch = prepared->recipe->fetch != NULL;
    open_build_tell(open, CHANGE_BUILD_PLANNED, 0, NULL);
    return TRUE;
}

static void on_prepared(const json_t *answer, const GError *failure, gpointer context)
{
    OpenBuild *open = context;
    g_autoptr(GError) error = NULL;
    open->preparation = NULL;
    scheduler_wake(open->workshop->scheduler);
    if (!answer && !open_build_is_stopping(open))
        open_build_survive_death(open, failure);
    if (open_build_is_stopping(open))
        return;
    if (!answer)
        heddle_fail(&open->refusal, HEDDLE_ERROR_UNAVAILABLE, "the checkout did not finish: %s",
                    failure->message);
    else if ((open->prepared = prepared_from_json(answer, &open->refused_source, &open->refusal)) &&
             !take_plan(open, &error))
        open_build_run_into_trouble(open, error);
    if (open->refusal && scheduler_blames_disk(open->workshop->scheduler, open->id, &error))
        open_build_run_into_trouble(open, error);
}

static gboolean start_preparing(OpenBuild *open, GError **error)
{
    g_autoptr(Build) build = store_find_build(open->store, open->id, SIGHT_ALL, error);
    const Project *project = open->settings =
        build ? store_find_project(open->store, build->project, SIGHT_ALL, error) : NULL;
    const Order *order = open->order = project ? store_find_order(open->store, open->id, error) : NULL;
    if (!order || !store_start_build(open->store, open->id, error))
        return FALSE;

    const SchedulerSettings *settings = &open->workshop->settings;
    const Config *config = settings->config;
    g_autofree char *mirrors = terms_mirrors(config, project, order, settings->interactive);
    PrepareRequest terms = terms_request(config, project, order, settings->interactive);
    g_autofree char *default_ref = terms_default_ref(project, order);
    if (default_ref)
        terms.checkout.ref = default_ref;
    terms.checkout.mirrors = mirrors;
    terms.seed = open->seed;
    terms.on_behalf_of = order->commit ? build->ref : NULL;
    g_autoptr(json_t) request = prepare_request_to_json(&terms);
    open->preparation = child_start(ROLE_PREPARE, request, config->time_limit, on_prepared, open);
    open_build_tell(open, CHANGE_BUILD_STARTED, 0, NULL);
    return TRUE;
}

OpenBuild *open_build_new(const Workshop *workshop, const PendingBuild *pending)
{
    OpenBuild *open = g_new(OpenBuild, 1);
    *open = (OpenBuild){
        .workshop = workshop,
        .store = workshop->settings.store,
        .id = pending->id,
        .project = pending->project,
        .background = pending->background,
        /* Never the same twice: the processes of an earlier try may still be ending. */
        .folder =
            g_strdup_printf("%s/%" G_GINT64_FORMAT "-%08x", workshop->work, pending->id, g_random_int()),
        .waiting = lineup_new(workshop->settings.config),
        .jobs = g_ptr_array_new(),
        .gpu_turns = g_ptr_array_new(),
        .cancel_reason = g_strdup(pending->cancel_reason),
    };
    open->seed = g_build_filename(open->folder, "seed", NULL);
    g_autoptr(GError) error = NULL;
    if (!open->cancel_reason && !start_preparing(open, &error))
        open_build_run_into_trouble(open, error);
    return open;
}

gint64 open_build_id(const OpenBuild *open)
{
    return open->id;
}

gint64 open_build_project(const OpenBuild *open)
{
    return open->project;
}

gboolean open_build_is_preparing(const OpenBuild *open)
{
    return open->preparation != NULL;
}

gboolean open_build_is_over(const OpenBuild *open)
{
    return !open->preparation && open->jobs->len == 0 && open->gpu_turns->len == 0 &&
           lineup_count(open->waiting) == 0;
}

static gboolean commit_verdict(OpenBuild *open, GError **error)
{
    g_autoptr(Build) build = store_find_build(open->store, open->id, SIGHT_ALL, error);
    if (!build)
        return FALSE;
    if (open->cancel_reason) {
        build->state = BUILD_CANCELLED;
        build->reason = g_strdup(open->cancel_reason);
    } else if (open->refusal) {
        /* After a restart it may have failed cells already. */
        g_autofree char *unused = NULL;
        build->state =
            build_judge(build->cells, REQUIRE_NONE, &unused) == BUILD_FAILED ? BUILD_FAILED : BUILD_ERROR;
        build->reason = g_strdup(open->refusal->message);
    } else {
        const TestStep *gpu_test = &open->prepared->recipe->gpu_test;
        gboolean waived = !gpu_test->run || open->workshop->settings.no_gpu;
        build->state = build_judge(build->cells, waived ? REQUIRE_NONE : gpu_test->require, &build->reason);
    }
    if (open->planned && !open->prepared->untrusted)
        recollection_add(open->cache.folder, build->cells);
    if (!build->source)
        build->source = g_steal_pointer(&open->refused_source);
    return store_finish_build(open->store, build, error);
}

gboolean open_build_close(OpenBuild *open)
{
    g_autoptr(GError) error = NULL;
    if (!open->abandoned && !commit_verdict(open, &error))
        open_build_run_into_trouble(open, error);
    gboolean finished = !open->abandoned;
    if (finished)
        open_build_tell(open, CHANGE_BUILD_FINISHED, 0, open->refusal);

    janitor_remove_folder(scheduler_janitor(open->workshop->scheduler), open->folder);
    g_free(open->folder);
    g_free(open->seed);
    g_clear_pointer(&open->settings, project_free);
    g_clear_pointer(&open->order, order_free);
    g_strfreev(open->cache.scopes);
    g_free(open->cache.folder);
    g_clear_pointer(&open->forecasts, g_hash_table_unref);
    g_strfreev(open->secrets);
    g_clear_pointer(&open->prepared, prepared_free);
    g_clear_error(&open->refusal);
    g_clear_pointer(&open->refused_source, source_free);
    g_clear_pointer(&open->planned, build_free);
    lineup_free(open->waiting);
    g_ptr_array_unref(open->jobs);
    g_ptr_array_unref(open->gpu_turns);
    g_free(open->cancel_reason);
    g_free(open);
    return finished;
}
