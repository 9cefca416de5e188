#include "daemon/service/cancel_build.h"

#include "daemon/service/notify.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/builds.h"

void build_cancel_unfinished(Transaction *transaction, const BuildSummary *build, const char *reason)
{
    /* The scheduler never sees a build that awaits approval, so such a build is ended here. */
    if (build->state == BUILD_AWAITING_APPROVAL) {
        build_queue_mark_cancelled(transaction, build->id, reason);
        notify_build_change(transaction, build->id);
    } else {
        build_queue_mark_cancelling(transaction, build->id, reason);
    }
}

gboolean build_cancel(Store *store, gint64 id, const char *reason, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(BuildSummary) build = builds_find_summary(transaction, id);
    if (build && build_state_is_final(build->state))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "build %" G_GINT64_FORMAT " has finished already", id);
    else if (build)
        build_cancel_unfinished(transaction, build, reason);
    return transaction_finish(transaction, error);
}
