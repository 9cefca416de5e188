#include "daemon/service/read_ahead.h"

#include "daemon/service/compare.h"
#include "daemon/store/build_records.h"
#include "daemon/store/regressions.h"
#include "matrix/model/each.h"
#include "matrix/model/source.h"

/* Tests, failures and kernels, over all cells. */
#define MAX_RESULTS_READ_IN_PLACE 1000

gboolean read_ahead_is_needed(const Build *build)
{
    gint64 results = 0;
    EACH (const Cell, cell, build->cells) {
        /* The transaction would end such a cell, so it would be read too early. */
        if (!cell_state_is_final(cell->outcome.state))
            return FALSE;
        results += cell->outcome.tests->len + cell->outcome.failures->len + cell->outcome.kernel_counts.built;
    }
    return results > MAX_RESULTS_READ_IN_PLACE;
}

static gboolean has_failed_cell(const Build *build)
{
    EACH (const Cell, cell, build->cells)
        if (cell->outcome.state == CELL_FAILED)
            return TRUE;
    return FALSE;
}

/* Returns the build's branch, or NULL. */
static char *read_cells(History *history, const Build *build)
{
    history_set_cells(history, build->id, build->cells);
    g_autoptr(BuildRecord) record = build_records_find(history->transaction, build->id);
    if (!record || !record->ref || !g_str_has_prefix(record->ref, BRANCH_PREFIX))
        return NULL;
    char *branch = g_strdup(record->ref + strlen(BRANCH_PREFIX));
    g_autoptr(GArray) builds =
        regressions_list_builds_of_open(history->transaction, history->project, branch);
    for (guint i = 0; i < builds->len; i++)
        history_cells(history, g_array_index(builds, gint64, i));
    g_autoptr(GPtrArray) latest =
        build_records_list_latest(history->transaction, history->project, record->ref, 1);
    if (latest->len > 0 && (builds->len > 0 || performance_has_figures(build->cells)))
        history_cells(history, ((const BuildRecord *)latest->pdata[0])->build);
    return branch;
}

/* A build is on its branch's timeline only once its results are saved. So they are saved here, and rolled
 * back. */
static gboolean load_judgement(Store *store, ReadAhead *ahead, const char *branch, gint64 build,
                               GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    ahead->history.transaction = transaction;
    history_save_result_summary(&ahead->history, build);
    ahead->performance = performance_judgement_load(&ahead->history, branch, build);
    return transaction_roll_back(transaction, error);
}

ReadAhead *read_ahead_new(Store *store, const Build *build, GError **error)
{
    g_autoptr(ReadAhead) ahead = g_new0(ReadAhead, 1);
    g_autoptr(Transaction) reading = transaction_read(store);
    g_auto(History) earlier = {.transaction = reading, .project = build->project_id};
    g_autofree char *branch = read_cells(&earlier, build);
    if (has_failed_cell(build))
        ahead->with_base = compare_with_base(&earlier, build->id);
    ahead->history.project = build->project_id;
    history_share_cells(&ahead->history, &earlier);
    if (!transaction_finish(reading, error) ||
        (branch && !load_judgement(store, ahead, branch, build->id, error)))
        return NULL;

    g_autoptr(Transaction) judging = transaction_read(store);
    ahead->history.transaction = judging;
    if (ahead->performance)
        performance_judgement_run(ahead->performance, &ahead->history);
    ahead->history.transaction = NULL;
    return transaction_finish(judging, error) ? g_steal_pointer(&ahead) : NULL;
}

void read_ahead_free(ReadAhead *ahead)
{
    g_clear_pointer(&ahead->performance, performance_judgement_free);
    g_clear_pointer(&ahead->with_base, comparison_free);
    history_clear(&ahead->history);
    g_free(ahead);
}
