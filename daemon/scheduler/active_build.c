#include "daemon/scheduler/active_build.h"

#include "daemon/scheduler/build_settings.h"
#include "daemon/scheduler/forecast_file.h"
#include "daemon/service/carry.h"
#include "daemon/service/record_build_start.h"
#include "daemon/store/builds.h"
#include "daemon/store/carried_builds.h"
#include "matrix/history/publish_rules.h"
#include "matrix/model/each.h"
#include "runners/image/image_store.h"

static gboolean update_remote_head(const ActiveBuild *active, GError **error)
{
    const char *head = active->prepared->remote_head;
    Project *project = active->settings;
    if (!head || g_strcmp0(head, project->remote_head) == 0)
        return TRUE;
    g_free(project->remote_head);
    project->remote_head = g_strdup(head);
    return store_save_remote_head(active->store, project, error);
}

static gboolean hold_image(ActiveBuild *active, const Image *image, GError **error)
{
    KeptImage *kept = image && image->root ? image_store_hold(image->root) : NULL;
    if (kept)
        g_ptr_array_add(active->images, kept);
    return kept || !image || !image->root ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "the image %s was removed just as the build began",
                       image->reference);
}

static gboolean hold_images(ActiveBuild *active, GError **error)
{
    const Inventory *inventory = active->prepared->inventory;
    EACH (const Inventory, root, inventory->in_images)
        if (!hold_image(active, root->image, error))
            return FALSE;
    return hold_image(active, inventory->image, error);
}

static gboolean will_wait_for_card(const ActiveBuild *active, const Cell *cell)
{
    g_autoptr(Recipe) own = recipe_for_cell(active->prepared->recipe, cell->axes);
    return own->gpu_test.run && !active->shared->settings.no_gpu;
}

static gboolean save_plan(ActiveBuild *active, GError **error)
{
    const Prepared *prepared = active->prepared;
    const char *tier = plan_tier_for_event(prepared->recipe, build_request_event_name(active->build_request));
    const SchedulerSettings *settings = &active->shared->settings;
    active->secrets =
        build_settings_secrets(active->store, active->project, prepared, settings->interactive, error);
    if (!active->secrets || !update_remote_head(active, error) ||
        (tier && !store_choose_tier(active->store, active->id, tier, error)) ||
        ((prepared->paths_hash || active->paths_check) &&
         !store_save_paths_hash(active->store, active->id, prepared->paths_hash, error)) ||
        !build_save_plan(active->store, active->id, prepared->source, prepared->ancestry,
                         prepared->ref_ancestry, prepared->recipe_text, prepared->plan->cells, error) ||
        !(active->planned = store_find_build(active->store, active->id, VISIBILITY_ALL, error)))
        return FALSE;
    active->cache = build_settings_cache(settings->config, active->settings, active->build_request, prepared,
                                         active->planned->source->ref, settings->interactive);
    GQueue queued = G_QUEUE_INIT;
    EACH (Cell, cell, active->planned->cells) {
        if (cell->outcome.state != CELL_QUEUED)
            continue;
        g_queue_push_tail(&queued, cell);
        if (will_wait_for_card(active, cell))
            cell_queue_mark_for_card(active->waiting, cell);
    }
    active->forecasts = forecast_file_load(active->cache.folder);
    cell_order_sort(&queued, active->forecasts);
    if (prepared->fetches)
        fetch_queue_fill(active->fetches, &queued, prepared->fetches, active->seed);
    for (Cell *cell; (cell = g_queue_pop_head(&queued));)
        cell_queue_add(active->waiting, cell);
    if (!settings->interactive && publish_is_asked_for(prepared->recipe, active->build_request))
        active->publish = PUBLISH_PHASE_AFTER_CELLS;
    active_build_notify(active, CHANGE_BUILD_PLANNED, 0, NULL);
    return TRUE;
}

static void on_prepared(const json_t *answer, const GError *failure, gpointer context)
{
    ActiveBuild *active = context;
    g_autoptr(GError) error = NULL;
    active->preparation = NULL;
    scheduler_context_wake(active->shared);
    if (!answer && !active_build_is_stopping(active))
        active_build_retry_after_crash(active, failure);
    if (active_build_is_stopping(active))
        return;
    if (!answer)
        heddle_fail(&active->prepare_error, HEDDLE_ERROR_UNAVAILABLE, "the checkout did not finish: %s",
                    failure->message);
    else if ((active->prepared =
                  prepared_from_json(answer, &active->unprepared_source, &active->prepare_error)) &&
             (!hold_images(active, &error) || !save_plan(active, &error)))
        active_build_requeue_on_error(active, error);
    if (active->prepare_error && active_build_should_retry_for_disk(active, &error))
        active_build_requeue_on_error(active, error);
}

static void on_paths_checked(const json_t *answer, const GError *failure, gpointer context);

static gboolean start_preparing(ActiveBuild *active, gboolean may_carry, GError **error)
{
    g_clear_pointer(&active->settings, project_free);
    g_clear_pointer(&active->build_request, build_request_free);
    g_autoptr(Build) build = store_find_build(active->store, active->id, VISIBILITY_ALL, error);
    const Project *project = active->settings =
        build ? store_find_project(active->store, build->project, VISIBILITY_ALL, error) : NULL;
    const BuildRequest *build_request = active->build_request =
        project ? build_start(active->store, active->id, error) : NULL;
    if (!build_request)
        return FALSE;

    const SchedulerSettings *settings = &active->shared->settings;
    const Config *config = settings->config;
    g_autofree char *mirrors = build_settings_mirrors(config, project, build_request, settings->interactive);
    PrepareRequest prepare_request =
        build_settings_prepare_request(config, project, build_request, settings->interactive);
    g_autofree char *default_ref = build_settings_default_ref(project, build_request);
    if (default_ref)
        prepare_request.checkout.ref = default_ref;
    prepare_request.checkout.mirrors = mirrors;
    prepare_request.seed = active->seed;
    /* A build that is resumed asks for the commit that it had, so its checkout does not show the ref. */
    const char *earlier_ref = build->source ? build->source->ref : NULL;
    prepare_request.on_behalf_of = build_request->commit ? build->ref : earlier_ref;
    g_autoptr(json_t) request = prepare_request_to_json(&prepare_request);
    active->preparation =
        may_carry && carry_is_possible(active->store, active->project, build_request)
            ? worker_start(ROLE_CHECK_PATHS, request, config->time_limit, on_paths_checked, active)
            : worker_start(ROLE_PREPARE, request, config->time_limit, on_prepared, active);
    return TRUE;
}

void active_build_try_to_carry(ActiveBuild *active)
{
    g_autoptr(GError) error = NULL;
    CarryAction action = CARRY_BUILD;
    if ((active->paths_check &&
         !carry_try(active->store, active->id, active->paths_check, &action, &active->awaited, &error)) ||
        (action == CARRY_BUILD && !start_preparing(active, FALSE, &error)))
        active_build_requeue_on_error(active, error);
    else
        active->carried = action == CARRY_VERDICT;
    if (!active->awaited)
        scheduler_context_wake(active->shared);
}

/* Without an answer the commit is built, and the preparation reports what is wrong. */
static void on_paths_checked(const json_t *answer, G_GNUC_UNUSED const GError *failure, gpointer context)
{
    ActiveBuild *active = context;
    active->preparation = NULL;
    active->paths_check = paths_check_from_json(answer);
    scheduler_context_wake(active->shared);
    if (!active_build_is_stopping(active))
        active_build_try_to_carry(active);
}

ActiveBuild *active_build_new(const SchedulerContext *shared, const PendingBuild *pending, int retries)
{
    ActiveBuild *active = g_new(ActiveBuild, 1);
    *active = (ActiveBuild){
        .shared = shared,
        .store = shared->settings.store,
        .id = pending->id,
        .project = pending->project,
        .background = pending->background,
        /* The name is random, since the processes of an earlier attempt may still be ending. */
        .folder = g_strdup_printf("%s/%" G_GINT64_FORMAT "-%08x", shared->work, pending->id, g_random_int()),
        .waiting = cell_queue_new(shared->settings.config),
        .fetches = fetch_queue_new(),
        .images = g_ptr_array_new_with_free_func((GDestroyNotify)kept_image_free),
        .jobs = g_ptr_array_new(),
        .gpu_phases = g_ptr_array_new(),
        .benchmarks = g_ptr_array_new(),
        .sms_without_card = g_hash_table_new(g_str_hash, g_str_equal),
        .state = pending->cancel_reason ? ACTIVE_CANCELLED : ACTIVE_RUNNING,
        .may_requeue =
            transition_may_requeue(retries, shared->settings.config->attempts, shared->settings.interactive),
        .cancel_reason = g_strdup(pending->cancel_reason),
    };
    active->seed = g_build_filename(active->folder, "seed", NULL);
    g_autoptr(GError) error = NULL;
    if (active->cancel_reason)
        return active;
    if (start_preparing(active, TRUE, &error))
        active_build_notify(active, CHANGE_BUILD_STARTED, 0, NULL);
    else
        active_build_requeue_on_error(active, error);
    return active;
}

gboolean active_build_is_preparing(const ActiveBuild *active)
{
    return active->preparation != NULL;
}

gboolean active_build_is_over(const ActiveBuild *active)
{
    return active_build_is_idle(active) && active->publish == PUBLISH_PHASE_NONE;
}

gboolean active_build_close(ActiveBuild *active)
{
    gboolean finished = active->verdict_saved || active->carried;
    if (finished)
        active_build_notify(active, CHANGE_BUILD_FINISHED, 0, active->prepare_error);

    janitor_remove_folder(active->shared->janitor, active->folder);
    g_free(active->folder);
    g_free(active->seed);
    g_clear_pointer(&active->settings, project_free);
    g_clear_pointer(&active->build_request, build_request_free);
    g_strfreev(active->cache.scopes);
    g_free(active->cache.folder);
    g_clear_pointer(&active->forecasts, g_hash_table_unref);
    g_ptr_array_unref(active->images);
    g_strfreev(active->secrets);
    g_clear_pointer(&active->paths_check, paths_check_free);
    g_clear_pointer(&active->prepared, prepared_free);
    g_clear_error(&active->prepare_error);
    g_clear_pointer(&active->unprepared_source, source_free);
    g_clear_pointer(&active->planned, build_free);
    cell_queue_free(active->waiting);
    fetch_queue_free(active->fetches);
    g_ptr_array_unref(active->jobs);
    g_ptr_array_unref(active->gpu_phases);
    g_ptr_array_unref(active->benchmarks);
    g_hash_table_unref(active->sms_without_card);
    g_free(active->cancel_reason);
    g_free(active);
    return finished;
}
