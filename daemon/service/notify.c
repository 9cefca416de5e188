#include "daemon/service/notify.h"

#include "daemon/store/builds.h"
#include "daemon/store/outbox.h"
#include "daemon/store/projects.h"
#include "daemon/store/pull_requests.h"
#include "daemon/store/regressions.h"
#include "matrix/model/each.h"

static void queue_comments(Transaction *transaction, const Project *project, const BuildSummary *build)
{
    g_autoptr(PullRequestRecord) record = pull_requests_find(transaction, project->id, build->ref);
    if (record && comment_is_due(project->forge, build->state, record->status_refused))
        outbox_queue_comment(transaction, project->id, build->ref);
    if (record || (build->state != BUILD_PASSED && build->state != BUILD_FAILED))
        return;
    /* This may be their base, which had no verdict when they were compared. */
    g_autoptr(GPtrArray) refs = pull_requests_list_ahead_of(transaction, build->id);
    EACH (const char, ref, refs)
        outbox_queue_comment(transaction, project->id, ref);
}

void notify_build_change(Transaction *transaction, gint64 build)
{
    g_autoptr(BuildSummary) summary = builds_find_summary(transaction, build);
    g_autoptr(Project) project = summary ? projects_find(transaction, summary->project) : NULL;
    if (project && commit_status_is_due(project->forge, summary->commit))
        outbox_queue_status(transaction, project->id, summary->commit);
    if (project && forge_posts_comments(project->forge))
        queue_comments(transaction, project, summary);
}

gboolean notify_status_refused(Store *store, gint64 project, const char *ref, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    pull_requests_mark_status_refused(transaction, project, ref);
    outbox_queue_comment(transaction, project, ref);
    return transaction_finish(transaction, error);
}

void notify_regression_change(Transaction *transaction, const Regression *regression,
                              const RegressionChange *change)
{
    if (notification_is_due(change))
        outbox_insert_notifications(transaction, regression->project_id, regression->id,
                                    regression->kind == REGRESSION_PERFORMANCE,
                                    REGRESSION_STATE_NAMES[change->state]);
}

gint64 notify_begin_group(Transaction *transaction)
{
    return outbox_last_id(transaction);
}

void notify_end_group(Transaction *transaction, gint64 begun)
{
    outbox_group_notifications(transaction, begun, MAX_SEPARATE_NOTIFICATIONS);
}

Regression *notify_find_regressions(Store *store, gint64 message, GArray *ids, GError **error)
{
    g_autoptr(GArray) told = store_list_notified_regressions(store, message, error);
    if (!told)
        return NULL;
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(Regression) first = NULL;
    for (guint i = 0; i < told->len; i++) {
        g_autoptr(Regression) regression = regressions_find(transaction, g_array_index(told, gint64, i));
        if (!regression || !notification_is_still_wanted(regression))
            continue;
        g_array_append_val(ids, regression->id);
        if (!first)
            first = g_steal_pointer(&regression);
    }
    return transaction_finish(transaction, error) ? g_steal_pointer(&first) : NULL;
}
