/* Routes for the outbox, and for the listeners that get notifications. */
#include "daemon/forge/forge_settings.h"
#include "daemon/http/outbox_json.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/service/change_project.h"
#include "daemon/store/notification_listeners.h"
#include "daemon/store/outbox.h"

static gboolean list_messages(Request *request, GError **error)
{
    return reply_project_list(request, SCOPE_TRIGGER, store_list_messages, (Encoder)outbox_message_to_json,
                              error);
}

static gboolean retry_message(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_TRIGGER, error);
    if (!project || !store_retry_message(request->store, project->id, request_id(request, 1), error))
        return FALSE;
    outbox_sender_wake(request->shared->outbox_sender);
    return reply_nothing(request);
}

static gboolean list_listeners(Request *request, GError **error)
{
    return reply_project_list(request, SCOPE_ADMIN, store_list_listeners, (Encoder)listener_to_json, error);
}

static gboolean add_listener(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {
        {"url", JSON_STRING, TRUE}, {"format", JSON_STRING, FALSE}, {"performance", JSON_TRUE, FALSE}, {0}};
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_ADMIN, error);
    /* An address can name any server that the daemon can reach, so only an admin of the whole daemon may set
     * it. */
    g_autoptr(json_t) body = project && request_allow(request, SCOPE_ADMIN, 0, error)
                                 ? request_object(request, FIELDS, error)
                                 : NULL;
    if (!body)
        return FALSE;
    const char *named = peek_text(body, "format");
    int format = named ? decode_name(LISTENER_FORMAT_NAMES, named, -1) : LISTENER_JSON;
    if (format < 0)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "the format is json or slack");
    g_autoptr(Listener) listener = g_new(Listener, 1);
    *listener = (Listener){.url = g_strstrip(decode_text(body, "url")),
                           .format = format,
                           .performance = decode_boolean(body, "performance")};
    return forge_check_address(listener->url, "\"url\"", error) &&
           project_add_listener(request->store, project->id, listener, error) &&
           reply_json(request, MHD_HTTP_CREATED, listener_to_json(listener));
}

static gboolean remove_listener(Request *request, GError **error)
{
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_ADMIN, error);
    return project && store_remove_listener(request->store, project->id, request_id(request, 1), error) &&
           reply_nothing(request);
}

const Route OUTBOX_ROUTES[] = {
    {"GET", API "/projects/*/outbox", list_messages, ACCESS_TOKEN, "limit cursor", 0},
    {"POST", API "/projects/*/outbox/*/retry", retry_message, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/projects/*/listeners", list_listeners, ACCESS_TOKEN, "limit cursor", 0},
    {"POST", API "/projects/*/listeners", add_listener, ACCESS_TOKEN, NULL, 0},
    {"DELETE", API "/projects/*/listeners/*", remove_listener, ACCESS_TOKEN, NULL, 0},
    {0},
};
