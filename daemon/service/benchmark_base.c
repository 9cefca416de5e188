#include "daemon/service/benchmark_base.h"

#include "daemon/service/history.h"
#include "daemon/store/benchmarks.h"
#include "daemon/store/bisects.h"
#include "daemon/store/build_origins.h"
#include "daemon/store/build_records.h"
#include "daemon/store/regressions.h"
#include "matrix/history/build_position.h"
#include "matrix/history/performance_baseline.h"
#include "matrix/model/each.h"
#include "matrix/model/source.h"

#define RUNS_READ 100
#define RECENT_REGRESSIONS 100

static char *choose_for_probe(Transaction *transaction, const Bisect *bisect)
{
    g_autoptr(Regression) regression = regressions_find(transaction, bisect->regression);
    if (!regression || !regression_is_slowdown(regression))
        return NULL;
    return g_strdup(bisect->axis ? regression_latest_episode(regression)->last_good
                                 : bisect_candidate(bisect, 0));
}

static void list_slowdowns(History *history, const char *branch, const Cell *cell, GPtrArray *open,
                           GPtrArray *accepted)
{
    g_autoptr(GPtrArray) regressions =
        regressions_list_performance(history->transaction, history->project, branch, RECENT_REGRESSIONS);
    EACH (const Regression, regression, regressions) {
        gboolean is_open = regression->state == REGRESSION_OPEN;
        if (!regression_is_slowdown(regression) || !g_str_equal(regression->branch, branch) ||
            (!is_open && regression->state != REGRESSION_ACCEPTED))
            continue;
        const Baseline *baseline = baseline_find(regression, history_cell_source(history), cell->axes);
        const Episode *episode = regression_latest_episode(regression);
        if (baseline && !baseline->closing_build)
            g_ptr_array_add(is_open ? open : accepted,
                            g_strdup(is_open ? episode->last_good : episode->first_bad));
    }
}

static char *choose_from_history(Transaction *transaction, gint64 build, const Cell *cell,
                                 const char *merge_base)
{
    g_autoptr(BuildOrigin) origin = build_origins_find(transaction, build);
    g_autoptr(BuildRecord) record = build_records_find(transaction, build);
    if (!record)
        return NULL;
    g_auto(History) history = {.transaction = transaction, .project = origin->project};
    gboolean of_branch = build_position_follows_branch(origin->base, record->ref);
    g_autoptr(GPtrArray) runs = of_branch ? benchmarks_list_past_runs(transaction, origin->project,
                                                                      record->ref, cell->axes, RUNS_READ)
                                          : g_ptr_array_new();
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free),
                         accepted = g_ptr_array_new_with_free_func(g_free);
    if (of_branch)
        list_slowdowns(&history, record->ref + strlen(BRANCH_PREFIX), cell, open, accepted);
    history_start_at(&history, record->commit);
    BaseFacts facts = {history_commit_graph(&history), record->commit, merge_base, runs, open, accepted};
    for (;;) {
        gboolean certain;
        const char *base = benchmark_base_from(&facts, &certain);
        if (certain || !history_read_more_recent(&history))
            return g_strdup(base);
    }
}

char *benchmark_base_choose(Store *store, gint64 build, const Cell *cell, const char *merge_base,
                            char **reason, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(Bisect) bisect = bisects_find_of_probe(transaction, build);
    g_autofree char *base = bisect ? choose_for_probe(transaction, bisect)
                                   : choose_from_history(transaction, build, cell, merge_base);
    if (!transaction_finish(transaction, error))
        return NULL;
    if (!base && !bisect)
        *reason = g_strdup("there is no earlier commit to compare with");
    return g_steal_pointer(&base);
}
