#include "daemon/service/finish_build.h"

#include "daemon/service/build_causes.h"
#include "daemon/service/carry.h"
#include "daemon/service/history_update.h"
#include "daemon/service/notify.h"
#include "daemon/service/publish.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/cells.h"

gboolean build_finish(Store *store, const Build *build, GError **error)
{
    g_autoptr(GPtrArray) causes = build_causes_find(store, build->id, build->cells, error);
    if (!causes)
        return FALSE;
    g_autoptr(ReadAhead) ahead = NULL;
    if (read_ahead_is_needed(build) && !(ahead = read_ahead_new(store, build, error)))
        return FALSE;
    g_autoptr(Transaction) transaction = transaction_write(store);
    publish_abandon(transaction, build->id);
    cells_end_unfinished(transaction, build->id,
                         build->state == BUILD_CANCELLED ? CELL_CANCELLED : CELL_ERROR, build->reason);
    build_queue_mark_finished(transaction, build, causes);
    notify_build_change(transaction, build->id);
    gint64 group = notify_begin_group(transaction);
    history_update_finish_build(transaction, build->id, ahead);
    notify_end_group(transaction, group);
    if (build->request->kind == REQUEST_RERUN)
        carry_follow_rerun(transaction, build->id);
    return transaction_finish(transaction, error);
}
