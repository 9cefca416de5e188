#include "daemon/service/notify.h"

#include "daemon/store/builds.h"
#include "daemon/store/outbox.h"
#include "daemon/store/projects.h"
#include "daemon/store/regressions.h"

void notify_build_change(Transaction *transaction, gint64 build)
{
    g_autoptr(BuildSummary) summary = builds_find_summary(transaction, build);
    g_autoptr(Project) project = summary ? projects_find(transaction, summary->project) : NULL;
    if (project && commit_status_is_due(project->forge, summary->commit))
        outbox_queue_status(transaction, project->id, summary->commit);
}

void notify_regression_change(Transaction *transaction, const Regression *regression,
                              const RegressionChange *change)
{
    if (notification_is_due(change))
        outbox_insert_notifications(transaction, regression->project_id, regression->id,
                                    regression->kind == REGRESSION_PERFORMANCE,
                                    REGRESSION_STATE_NAMES[change->state]);
}

Regression *notify_find_regression(Store *store, gint64 id, GError **error)
{
    g_autoptr(Regression) regression = store_find_regression(store, id, VISIBILITY_ALL, error);
    return regression && notification_is_still_wanted(regression) ? g_steal_pointer(&regression) : NULL;
}
