#include "daemon/forge/outbox_render.h"

#include "daemon/forge/commit_status.h"
#include "daemon/forge/notification.h"
#include "daemon/service/commit_status.h"
#include "daemon/service/notify.h"
#include "daemon/store/projects.h"

static OutgoingRequest *render_status(Store *store, const OutboxMessage *message, const char *site,
                                      GError **error)
{
    g_autoptr(Project) project = store_find_project(store, message->project, VISIBILITY_ALL, error);
    if (!project || !forge_posts_statuses(project->forge))
        return NULL;
    g_autoptr(Build) build = commit_status_find_build(store, project->id, message->commit, error);
    return build ? commit_status_request(project->forge, build, message->commit, site) : NULL;
}

static OutgoingRequest *render_notification(Store *store, const OutboxMessage *message, const char *site,
                                            GError **error)
{
    g_autoptr(Listener) listener = store_find_listener(store, message->listener, error);
    g_autoptr(Regression) regression =
        listener ? notify_find_regression(store, message->regression, error) : NULL;
    return regression ? notification_request(listener, message, regression, site) : NULL;
}

OutgoingRequest *outbox_render_request(Store *store, const OutboxMessage *message, const char *site,
                                       GError **error)
{
    return (message->commit ? render_status : render_notification)(store, message, site, error);
}
