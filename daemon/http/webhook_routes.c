/* Routes for webhooks and their deliveries. A delivery is handled in one transaction, with no git and no
 * network. So the reply is quick, and once it is sent the delivery cannot be lost. */
#include "daemon/forge/webhook.h"
#include "daemon/http/delivery_json.h"
#include "daemon/http/poll_state_json.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/service/delivery.h"
#include "daemon/store/deliveries.h"
#include "daemon/store/poll_state.h"

static const char *header_of(gconstpointer request, const char *name)
{
    return request_header(request, name);
}

/* A sender without the secret learns nothing, not even whether the project exists. */
static Project *find_signed_project(const Request *request, const Webhook *webhook, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Project) project =
        store_find_project(request->store, request->arguments[0], VISIBILITY_ALL, &problem);
    if (project && project->forge && webhook_verify(webhook, project->forge, &problem))
        return g_steal_pointer(&project);
    if (project)
        store_log_refused_delivery(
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

static gboolean handle_delivery(Request *request, const Project *project, Delivery *delivery, GError **error)
{
    if (!delivery_receive(request->store, project, delivery, error))
        return FALSE;
    scheduler_wake(request->shared->scheduler);
    outbox_sender_wake(request->shared->outbox_sender);
    /* A sweep frees the cache of the deleted branch or closed pull request. */
    if (delivery->forge_event && (delivery->forge_event->kind == FORGE_EVENT_DELETION ||
                                  delivery->forge_event->kind == FORGE_EVENT_CLOSING))
        janitor_sweep(scheduler_janitor(request->shared->scheduler));
    if (delivery->result == DELIVERY_FAILED)
        return heddle_fail(error, delivery->forge_event ? HEDDLE_ERROR_UNAVAILABLE : HEDDLE_ERROR_USAGE, "%s",
                           delivery->reason);
    return reply_json(request, MHD_HTTP_ACCEPTED, delivery_to_json(delivery));
}

static gboolean receive_webhook(Request *request, GError **error)
{
    Webhook webhook = {header_of, request, request->body};
    g_autoptr(Project) project = find_signed_project(request, &webhook, error);
    if (!project)
        return FALSE;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Delivery) delivery = g_new(Delivery, 1);
    *delivery = (Delivery){.via = VIA_HOOK,
                           .forge_id = webhook_id(&webhook, project->forge),
                           .forge_event = webhook_read(&webhook, project->forge, &problem)};
    if (problem) {
        delivery->result = DELIVERY_FAILED;
        delivery->reason = g_strdup(problem->message);
    }
    return handle_delivery(request, project, delivery, error);
}

static gboolean replay_delivery(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_TRIGGER, error);
    g_autoptr(Delivery) first =
        project ? store_find_delivery(request->store, project->id, request_id(request, 1), error) : NULL;
    if (!first)
        return FALSE;
    if (!first->forge_event)
        return heddle_fail(
            error, HEDDLE_ERROR_CONFLICT,
            "that delivery was not read, so nothing of it is kept; have the forge send it again");
    g_autoptr(Delivery) again = g_new(Delivery, 1);
    *again = (Delivery){
        .via = VIA_REPLAY, .forge_event = g_steal_pointer(&first->forge_event), .replay_of = first->id};
    return handle_delivery(request, project, again, error);
}

static gboolean list_deliveries(Request *request, GError **error)
{
    return reply_project_list(request, SCOPE_TRIGGER, store_list_deliveries, (Encoder)delivery_to_json,
                              error);
}

static gboolean show_poll_state(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_TRIGGER, error);
    g_autoptr(PollState) state = project ? store_find_poll_state(request->store, project->id, error) : NULL;
    return state && reply_json(request, MHD_HTTP_OK, poll_state_to_json(state));
}

const Route WEBHOOK_ROUTES[] = {
    {"POST", FORGE_WEBHOOK_PATH "*", receive_webhook, ACCESS_PUBLIC, NULL, WEBHOOK_MAX_BYTES},
    {"GET", API "/projects/*/deliveries", list_deliveries, ACCESS_TOKEN, "limit cursor", 0},
    {"POST", API "/projects/*/deliveries/*/replay", replay_delivery, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/projects/*/watch", show_poll_state, ACCESS_TOKEN, NULL, 0},
    {0},
};
