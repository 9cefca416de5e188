/* What comes in from a forge. Taking a delivery is one transaction, with no git and no network in it, so the
 * answer is quick and means that nothing can be lost any more. */
#include "daemon/forge/hook.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/store/deliveries.h"
#include "daemon/store/watches.h"

static const char *header_of(gconstpointer request, const char *name)
{
    return request_header(request, name);
}

/* Whoever lacks the secret learns nothing, not even whether the project exists. */
static Project *find_signer(const Request *request, const Hook *hook, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Project) project =
        store_find_project(request->store, request->arguments[0], SIGHT_ALL, &problem);
    if (project && project->forge && hook_verify(hook, project->forge, &problem))
        return g_steal_pointer(&project);
    if (project)
        store_log_refusal(
            request->store, project->id,
            problem ? problem->message : "the project has no forge; see `heddle forge set --help`", NULL);
    if (!project && heddle_error_code(problem) != HEDDLE_ERROR_NOT_FOUND)
        g_propagate_error(error, g_steal_pointer(&problem));
    else
        heddle_fail(error, HEDDLE_ERROR_NO_TOKEN,
                    "the signature is missing or wrong, or no project of this name takes webhooks; "
                    "`heddle forge deliveries PROJECT` says which");
    return NULL;
}

static gboolean take(Request *request, const Project *project, Delivery *delivery, GError **error)
{
    if (!store_deliver(request->store, project, delivery, error))
        return FALSE;
    scheduler_wake(request->service->scheduler);
    courier_wake(request->service->courier);
    /* A round frees the ref's part of the cache. */
    if (delivery->news && (delivery->news->kind == NEWS_DELETION || delivery->news->kind == NEWS_CLOSING))
        janitor_make_round(scheduler_janitor(request->service->scheduler));
    if (delivery->result == DELIVERY_FAILED)
        return heddle_fail(error, delivery->news ? HEDDLE_ERROR_UNAVAILABLE : HEDDLE_ERROR_USAGE, "%s",
                           delivery->reason);
    return reply_json(request, MHD_HTTP_ACCEPTED, delivery_to_json(delivery));
}

static gboolean take_hook(Request *request, GError **error)
{
    Hook hook = {header_of, request, request->body};
    g_autoptr(Project) project = find_signer(request, &hook, error);
    if (!project)
        return FALSE;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Delivery) delivery = g_new(Delivery, 1);
    *delivery = (Delivery){.via = VIA_HOOK,
                           .forge_id = hook_id(&hook, project->forge),
                           .news = hook_read(&hook, project->forge, &problem)};
    if (problem) {
        delivery->result = DELIVERY_FAILED;
        delivery->reason = g_strdup(problem->message);
    }
    return take(request, project, delivery, error);
}

static gboolean replay_delivery(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_TRIGGER, error);
    g_autoptr(Delivery) first =
        project ? store_find_delivery(request->store, project->id, request_id(request, 1), error) : NULL;
    if (!first)
        return FALSE;
    if (!first->news)
        return heddle_fail(
            error, HEDDLE_ERROR_CONFLICT,
            "that delivery was not read, so nothing of it is kept; have the forge send it again");
    g_autoptr(Delivery) again = g_new(Delivery, 1);
    *again = (Delivery){.via = VIA_REPLAY, .news = g_steal_pointer(&first->news), .replay_of = first->id};
    return take(request, project, again, error);
}

static gboolean list_deliveries(Request *request, GError **error)
{
    return reply_project_list(request, SCOPE_TRIGGER, store_list_deliveries, (Encoder)delivery_to_json,
                              error);
}

static gboolean show_watch(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_TRIGGER, error);
    json_t *watch = project ? store_describe_watch(request->store, project->id, error) : NULL;
    return watch && reply_json(request, MHD_HTTP_OK, watch);
}

const Route HOOK_ROUTES[] = {
    {"POST", FORGE_HOOK_PATH "*", take_hook, ACCESS_PUBLIC, NULL, HOOK_MAX_BYTES},
    {"GET", API "/projects/*/deliveries", list_deliveries, ACCESS_TOKEN, "limit cursor", 0},
    {"POST", API "/projects/*/deliveries/*/replay", replay_delivery, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/projects/*/watch", show_watch, ACCESS_TOKEN, NULL, 0},
    {0},
};
