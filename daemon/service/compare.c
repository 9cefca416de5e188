#include "daemon/service/compare.h"

#include "daemon/store/build_origins.h"
#include "daemon/store/build_records.h"
#include "daemon/store/carried_builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/kernels.h"
#include "daemon/store/manifests.h"
#include "matrix/history/benchmark_changes.h"
#include "matrix/history/build_position.h"
#include "matrix/history/unbuilt_base.h"
#include "matrix/model/cell_inputs.h"
#include "matrix/model/each.h"
#include "matrix/model/manifest_diff.h"

/* The BuildRecords to compare the build with, newest first. */
static GPtrArray *find_base(History *history, gint64 build)
{
    g_autoptr(BuildRecord) record = build_records_find(history->transaction, build);
    if (!record)
        return g_ptr_array_new();
    g_autoptr(BuildOrigin) origin = build_origins_find(history->transaction, build);
    g_autofree char *default_ref = history_default_branch(history);
    g_autofree char *ref = build_position_base_ref(origin->base, origin->ref, default_ref);
    history_start_at(history, record->commit);
    /* Even if a merge's first parent was built, there may be a later base behind its second parent. */
    history_read_more(history);
    for (;;) {
        g_autoptr(GPtrArray) base = timeline_find_base(history_commit_graph(history),
                                                       history_records(history), ref, record->commit, build);
        if (base->len > 0 || !history_read_more(history))
            return g_steal_pointer(&base);
    }
}

/* The Cells of all those builds. Sets `latest` to the latest of the builds. */
static GPtrArray *find_base_cells(History *history, gint64 build, gint64 *latest)
{
    g_autoptr(GPtrArray) records = find_base(history, build);
    *latest = records->len > 0 ? ((const BuildRecord *)records->pdata[0])->build : 0;
    return comparison_merge_cells(records, history_cell_source(history));
}

Comparison *compare_with_base(History *history, gint64 build)
{
    g_autoptr(GPtrArray) cells = find_base_cells(history, build, &(gint64){0});
    return comparison_new(cells, history_cells(history, build));
}

void build_comparison_free(BuildComparison *compared)
{
    g_free(compared->head_commit);
    g_free(compared->base_commit);
    comparison_free(compared->comparison);
    g_ptr_array_unref(compared->figures.changes);
    g_ptr_array_unref(compared->cells);
    g_free(compared->benchmark_base);
    g_free(compared);
}

static char *find_commit(Transaction *transaction, gint64 build)
{
    g_autoptr(BuildOrigin) origin = build_origins_find(transaction, build);
    return g_steal_pointer(&origin->commit);
}

/* A pull request's base is its merge base, even if only an older commit was built. */
static char *find_benchmark_base(Transaction *transaction, const BuildComparison *compared,
                                 gboolean base_was_named)
{
    g_autoptr(BuildOrigin) origin = build_origins_find(transaction, compared->head);
    if (base_was_named)
        return g_strdup(compared->base_commit ?: "");
    return build_position_follows_branch(origin->base, origin->ref) ? g_strdup(compared->base_commit) : NULL;
}

static void add_benchmarks(History *history, BuildComparison *compared, const GPtrArray *cells,
                           gboolean base_was_named)
{
    compared->cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    EACH (const Cell, cell, cells) {
        Cell *own = cell->outcome.benchmarks ? cells_find(history->transaction, cell->id) : NULL;
        if (own)
            g_ptr_array_add(compared->cells, own);
    }
    compared->benchmark_base = find_benchmark_base(history->transaction, compared, base_was_named);
    benchmark_changes_merge(compared->figures.changes, history_figure_source(history).benchmarks, cells,
                            compared->benchmark_base);
}

BuildComparison *compare_with_cells(History *history, gint64 head, const GPtrArray *cells, gint64 base)
{
    Transaction *transaction = history->transaction;
    gboolean base_was_named = base != 0;
    g_autoptr(GPtrArray) found = base ? NULL : find_base_cells(history, head, &base);
    const GPtrArray *before =
        found ? found : history_cells(history, carried_builds_resolve(transaction, base));
    BuildComparison *compared = g_new(BuildComparison, 1);
    *compared =
        (BuildComparison){.head = head,
                          .base = base,
                          .head_commit = find_commit(transaction, head),
                          .base_commit = find_commit(transaction, base),
                          .comparison = comparison_new(before, cells),
                          .figures = figure_comparison_make(kernels_source(transaction), before, cells)};
    add_benchmarks(history, compared, cells, base_was_named);
    return compared;
}

guint compare_count_unbuilt_base(History *history, const BuildComparison *compared)
{
    g_autoptr(BuildOrigin) origin = build_origins_find(history->transaction, compared->head);
    if (!origin->base || !compared->base_commit || !compared->head_commit)
        return 0;
    g_autofree char *ref = build_position_base_ref(origin->base, origin->ref, NULL);
    g_autoptr(BuildRecord) latest = build_records_find_latest(history->transaction, history->project, ref);
    if (!latest)
        return 0;
    history_start_at(history, latest->commit);
    while (!commit_graph_descends(history_commit_graph(history), latest->commit, compared->base_commit))
        if (!history_read_more_recent(history))
            return 0;
    return unbuilt_base_count(history_commit_graph(history), compared->base_commit, latest->commit,
                              compared->head_commit);
}

BuildComparison *compare_builds(Store *store, gint64 head, gint64 base, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(BuildOrigin) origin = build_origins_find(transaction, head);
    g_auto(History) history = {.transaction = transaction, .project = origin->project};
    g_autoptr(BuildComparison) compared = compare_with_cells(
        &history, head, history_cells(&history, carried_builds_resolve(transaction, head)), base);
    return transaction_finish(transaction, error) ? g_steal_pointer(&compared) : NULL;
}

static Manifest *find_manifest(Transaction *transaction, const Cell *cell)
{
    Manifest *manifest = manifests_find(transaction, cell->id);
    /* A difference in this variable only repeats that the commit differs. */
    if (manifest)
        manifest->inputs.environment = g_environ_unsetenv(manifest->inputs.environment, "SOURCE_DATE_EPOCH");
    return manifest;
}

GPtrArray *compare_cell_inputs(Transaction *transaction, const Cell *from, const Cell *to)
{
    g_autoptr(Manifest) before = find_manifest(transaction, from);
    g_autoptr(Manifest) after = find_manifest(transaction, to);
    GPtrArray *differences =
        before && after ? manifest_compare_inputs(before, after) : input_differences_new();
    cell_inputs_compare_cards(from->outcome.cards, to->outcome.cards, differences);
    return differences;
}

static const Cell *find_earlier(History *history, const Cell *cell)
{
    g_autoptr(BuildRecord) record = build_records_find(history->transaction, cell->build);
    if (!record || cell->outcome.state != CELL_FAILED || cell->outcome.failures->len == 0)
        return NULL;
    history_start_at(history, record->commit);
    for (;;) {
        g_autoptr(Timeline) timeline =
            timeline_up_to(history_commit_graph(history), history_records(history),
                           record->ref ? record->ref : "", record->commit, cell->build);
        const Cell *passing = comparison_find_earlier(history_load_summaries(history, timeline),
                                                      history_cell_source(history), cell);
        if (passing || !history_read_more(history))
            return passing;
    }
}

static PassingCell *describe_passing(Transaction *transaction, const Cell *passed, const Cell *failed)
{
    if (!passed)
        return NULL;
    PassingCell *passing = g_new(PassingCell, 1);
    *passing = (PassingCell){passed->id, passed->build, find_commit(transaction, passed->build),
                             axes_copy(passed->axes), compare_cell_inputs(transaction, passed, failed)};
    return passing;
}

static void passing_cell_free(PassingCell *passing)
{
    if (!passing)
        return;
    g_free(passing->commit);
    axes_free(passing->axes);
    g_ptr_array_unref(passing->differences);
    g_free(passing);
}

void nearest_cells_free(NearestCells *nearest)
{
    passing_cell_free(nearest->neighbour);
    passing_cell_free(nearest->earlier);
    g_free(nearest);
}

NearestCells *compare_find_nearest(Store *store, const Cell *cell, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(BuildOrigin) origin = build_origins_find(transaction, cell->build);
    g_auto(History) history = {.transaction = transaction, .project = origin->project};
    const Cell *neighbour = comparison_find_neighbour(history_cells(&history, cell->build), cell);
    const Cell *earlier = find_earlier(&history, cell);
    g_autoptr(NearestCells) nearest = g_new(NearestCells, 1);
    *nearest = (NearestCells){describe_passing(transaction, neighbour, cell),
                              describe_passing(transaction, earlier, cell)};
    return transaction_finish(transaction, error) ? g_steal_pointer(&nearest) : NULL;
}
