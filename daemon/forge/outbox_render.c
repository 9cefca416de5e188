#include "daemon/forge/outbox_render.h"

#include "daemon/forge/comment_delivery.h"
#include "daemon/forge/forge_api.h"
#include "daemon/forge/notification.h"
#include "daemon/forge/status_delivery.h"
#include "daemon/service/notify.h"

static OutgoingRequest *render_for_forge(Store *store, const OutboxMessage *message, const char *site,
                                         GError **error)
{
    g_autoptr(Project) project = store_find_project(store, message->project, VISIBILITY_ALL, error);
    if (!project)
        return NULL;
    return (message->commit ? status_delivery_next : comment_delivery_next)(store, project, message, site,
                                                                            error);
}

static OutgoingRequest *render_notification(Store *store, const OutboxMessage *message, const char *site,
                                            GError **error)
{
    g_autoptr(Listener) listener = store_find_listener(store, message->listener, error);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(Regression) regression =
        listener ? notify_find_regressions(store, message->id, ids, error) : NULL;
    return regression ? notification_request(listener, message, regression, ids, site) : NULL;
}

OutgoingRequest *outbox_render_request(Store *store, const OutboxMessage *message, const char *site,
                                       GError **error)
{
    return (message->listener ? render_notification : render_for_forge)(store, message, site, error);
}

char *outbox_render_limit_group(Store *store, const OutboxMessage *message)
{
    g_autoptr(Project) project =
        message->pull_request ? store_find_project(store, message->project, VISIBILITY_ALL, NULL) : NULL;
    if (!project || !forge_posts_comments(project->forge))
        return NULL;
    const Forge *forge = project->forge;
    g_autoptr(OutgoingRequest) any =
        forge_api_request(forge, forge_api_repository_url(forge, forge->repo), NULL, NULL);
    return g_steal_pointer(&any->limit_group);
}
