#include "daemon/service/build_history.h"

#include "daemon/store/build_records.h"
#include "daemon/store/sightings.h"
#include "matrix/model/each.h"
#include "matrix/verdict/build.h"

static void build_history_free(BuildHistory *history)
{
    g_free(history->branch);
    g_ptr_array_unref(history->causes);
    g_free(history);
}

static BuildHistory *read_history(Transaction *transaction, const Build *build)
{
    BuildHistory *history = g_new(BuildHistory, 1);
    history->branch = build_records_find_branch(transaction, build->id, &history->bisect);
    history->causes = g_ptr_array_new_with_free_func((GDestroyNotify)cause_history_free);
    EACH (const Cause, cause, build->causes) {
        g_auto(CauseFacts) facts = {0};
        sightings_read_cause_facts(transaction, build->id, cause->signature, &facts);
        g_ptr_array_add(history->causes, cause_history_new(&facts, build->id));
    }
    return history;
}

GPtrArray *build_history_list(Store *store, const GPtrArray *builds, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(GPtrArray) histories = g_ptr_array_new_with_free_func((GDestroyNotify)build_history_free);
    EACH (const Build, build, builds)
        g_ptr_array_add(histories, read_history(transaction, build));
    return transaction_finish(transaction, error) ? g_steal_pointer(&histories) : NULL;
}
