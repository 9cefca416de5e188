#include "daemon/service/build_causes.h"

#include "daemon/store/bisects.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "matrix/history/commit_status_rules.h"
#include "matrix/model/each.h"

/* The Cells of the builds that a re-run adds to, those of the newest build first. */
static GPtrArray *read_cells_before(Transaction *transaction, const BuildSummary *rerun)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    g_autoptr(GPtrArray) builds = builds_list_of_commit(transaction, rerun->project, rerun->commit);
    EACH (const BuildSummary, build, builds)
        if (build->id != rerun->id && rerun_builds_on(builds, rerun, build))
            g_ptr_array_extend_and_steal(cells, cells_read(transaction, build->id));
    return cells;
}

static GPtrArray *find_causes(Transaction *transaction, gint64 id, const GPtrArray *cells)
{
    g_autoptr(BuildSummary) build = builds_find_summary(transaction, id);
    if (!build || !build->chosen_cells)
        return causes_find(cells);
    g_autoptr(Bisect) bisect = bisects_find_of_probe(transaction, id);
    g_autoptr(GPtrArray) bisected = bisect ? cells_read(transaction, bisect->build) : NULL;
    g_autoptr(GPtrArray) earlier = read_cells_before(transaction, build);
    g_autoptr(CauseIndex) index = cause_index_new(cells, (OtherCells){earlier, bisected});
    return g_ptr_array_ref(cause_index_list(index));
}

GPtrArray *build_causes_find(Store *store, gint64 build, const GPtrArray *cells, GError **error)
{
    gboolean any_failed = FALSE;
    EACH (const Cell, cell, cells)
        any_failed |= cell->outcome.state == CELL_FAILED;
    if (!any_failed)
        return causes_find(cells);
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(GPtrArray) causes = find_causes(transaction, build, cells);
    return transaction_finish(transaction, error) ? g_steal_pointer(&causes) : NULL;
}
