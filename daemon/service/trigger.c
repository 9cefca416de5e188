#include "daemon/service/trigger.h"

#include "daemon/service/notify.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/builds.h"
#include "matrix/history/trigger_rules.h"

#define MAX_PENDING_BUILDS 10000

gboolean trigger_queue_is_full(Transaction *transaction)
{
    return build_queue_length(transaction) >= MAX_PENDING_BUILDS;
}

static gint64 queue_and_commit(Transaction *transaction, gint64 project, const BuildRequest *request,
                               GError **error)
{
    if (trigger_queue_is_full(transaction))
        transaction_fail(transaction, HEDDLE_ERROR_UNAVAILABLE,
                         "the queue is at its limit of %d builds; try later, or cancel some",
                         MAX_PENDING_BUILDS);
    gint64 id = build_queue_add(transaction, project, request);
    notify_build_change(transaction, id);
    return transaction_finish(transaction, error) ? id : 0;
}

gint64 trigger_queue_build(Store *store, gint64 project, const BuildRequest *request, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    return queue_and_commit(transaction, project, request, error);
}

gint64 trigger_rerun(Store *store, gint64 id, GPtrArray *cells, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(Build) build = builds_find(transaction, id);
    if (!build) {
        transaction_finish(transaction, error);
        return 0;
    }
    if (build_request_needs_approval(build->request))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "its commit is a fork's and was never approved; approve the build, or if that has "
                         "ended, replay its delivery");
    BuildRequest request = trigger_rerun_request(build, cells);
    return queue_and_commit(transaction, build->project_id, &request, error);
}

gboolean trigger_approve(Store *store, gint64 id, const char *approver, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(BuildSummary) build = builds_find_summary(transaction, id);
    if (build && build->state != BUILD_AWAITING_APPROVAL) {
        g_autofree char *state = g_strconcat("its state is ", BUILD_STATE_NAMES[build->state], NULL);
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "build %" G_GINT64_FORMAT " awaits no approval: %s", id,
                         build->cancel_reason ? build->cancel_reason : state);
    }
    build_queue_mark_approved(transaction, id, approver);
    notify_build_change(transaction, id);
    return transaction_finish(transaction, error);
}
