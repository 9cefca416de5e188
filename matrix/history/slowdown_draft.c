#include "matrix/history/slowdown_draft.h"

#include "matrix/history/benchmark_changes.h"
#include "matrix/history/figure_comparison.h"
#include "matrix/history/performance_opening.h"
#include "matrix/history/slowdown_rules.h"
#include "matrix/model/each.h"

#define MAX_KERNEL_CHANGES 20

static const TimelineEntry *entry_at(const Timeline *timeline, guint index)
{
    return &g_array_index(timeline->entries, TimelineEntry, index);
}

/* A run's base may never have been built, so it gets an entry of its own. */
typedef struct {
    BuildRecord record;
    TimelineEntry entry;
    const Cell *cell; /* of the base if there is one, else of the head */
} BaseEntry;

static void find_base(const PerformanceBranch *branch, TimelineCell head, const char *key, BaseEntry *base)
{
    char *commit = head.cell->outcome.benchmarks->base_commit;
    int depth = timeline_depth_of(branch->timeline, commit);
    *base = (BaseEntry){{.build = head.cell->build, .commit = commit},
                        {&base->record, TRUE, depth < 0 ? DEPTH_OF_MERGED_COMMIT : depth},
                        head.cell};
    for (guint i = 0;
         entry_at(branch->timeline, i)->depth >= base->entry.depth && i + 1 < branch->timeline->entries->len;
         i++) {
        const TimelineEntry *entry = entry_at(branch->timeline, i);
        if (entry->own)
            base->record.build = entry->record->build;
        if (entry->depth == depth)
            base->cell = timeline_cell_at(branch, entry, key).cell ?: base->cell;
    }
}

/* While an older slowdown is open, the base is far back. A build since then that was measured against it and
 * was not slower gives a nearer good commit. Removes from `slower` the names that this build clears. */
static void open_since(Drafts *drafts, Neighbours cells, GPtrArray *slower)
{
    BenchmarkSource source = drafts->branch->source.benchmarks;
    g_auto(RunIndex) earlier = run_index_new(source, cells.good.cell);
    if (!earlier.run || !source.descends(source.context, cells.bad.cell->outcome.benchmarks->base_commit,
                                         earlier.run->base_commit))
        return;
    for (guint i = slower->len; i-- > 0;)
        if (slowdown_judge_benchmark(&earlier, slower->pdata[i]) == BASELINE_RETURNED)
            performance_open_family(drafts, &cells, PERFORMANCE_SLOWER, g_ptr_array_steal_index(slower, i));
}

static void open_in_cell(Drafts *drafts, TimelineCell head, const char *key)
{
    const PerformanceBranch *branch = drafts->branch;
    g_auto(RunIndex) index = run_index_new(branch->source.benchmarks, head.cell);
    g_autoptr(GPtrArray) slower = g_ptr_array_new();
    if (index.run)
        EACH (BenchmarkResult, result, index.run->results)
            if (result->verdict == BENCHMARK_SLOWER)
                g_ptr_array_add(slower, result->name);
    BaseEntry base;
    find_base(branch, head, key, &base);
    for (const TimelineEntry *entry = head.entry; slower->len > 0 && entry > entry_at(branch->timeline, 0);) {
        if ((--entry)->depth >= base.entry.depth)
            break;
        TimelineCell earlier = timeline_cell_at(branch, entry, key);
        if (earlier.cell && entry->depth > head.entry->depth)
            open_since(drafts, (Neighbours){earlier, head}, slower);
    }
    EACH (const char, name, slower)
        performance_open_family(drafts, &(Neighbours){{&base.entry, base.cell}, head}, PERFORMANCE_SLOWER,
                                name);
}

void slowdown_open(Drafts *drafts, const TimelineEntry *entry)
{
    for (int i = 0; i < result_summary_size(entry->record->result_summary); i++) {
        const char *key = result_summary_key(entry->record->result_summary, i);
        TimelineCell head = timeline_cell_at(drafts->branch, entry, key);
        const BenchmarkRun *run = head.cell ? head.cell->outcome.benchmarks : NULL;
        if (run && benchmark_run_was_compared(run) && run->counts[BENCHMARK_SLOWER] > 0)
            open_in_cell(drafts, head, key);
    }
}

static GPtrArray *list_bad_cells(const Regression *regression, CellSource source, gboolean only_open)
{
    GPtrArray *cells = g_ptr_array_new();
    EACH (const Baseline, baseline, regression->baselines) {
        const Cell *bad = baseline_bad_cell(baseline, source);
        if (bad && !(only_open && baseline->closing_build))
            g_ptr_array_add(cells, (Cell *)bad);
    }
    return cells;
}

/* The other cells that were compared in the build that opened it. */
static GPtrArray *list_unaffected(const Draft *draft, CellSource source, const GPtrArray *affected)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Cell, cell, affected)
        g_hash_table_add(keys, axes_key(cell->axes));
    GPtrArray *unaffected = g_ptr_array_new();
    const GPtrArray *cells = source.cells_of(source.context, draft_episode(draft)->first_build);
    EACH (Cell, cell, cells)
        if (benchmark_run_was_compared(cell->outcome.benchmarks) &&
            g_hash_table_add(keys, axes_key(cell->axes)))
            g_ptr_array_add(unaffected, cell);
    return unaffected;
}

/* A list of the latest measured cell with these axes at the commit, or an empty list. */
static GPtrArray *list_cell_at(const PerformanceBranch *branch, const char *commit, const Axes *axes)
{
    g_autofree char *key = axes_key(axes);
    GPtrArray *cells = g_ptr_array_new();
    for (guint i = branch->timeline->entries->len; cells->len == 0 && i-- > 0;) {
        const TimelineEntry *entry = entry_at(branch->timeline, i);
        const Cell *cell =
            g_str_equal(entry->record->commit, commit) ? timeline_cell_at(branch, entry, key).cell : NULL;
        if (cell)
            g_ptr_array_add(cells, (Cell *)cell);
    }
    return cells;
}

/* Returns the Changes of one cell over the range. If the timeline lacks an end, it takes those that the
 * regression has. */
static GPtrArray *find_kernel_changes(const Draft *draft, const PerformanceBranch *branch, const Axes *axes)
{
    const Episode *episode = draft_episode(draft);
    g_autoptr(GPtrArray) good = list_cell_at(branch, episode->last_good, axes),
                         bad = list_cell_at(branch, episode->first_bad, axes);
    gboolean has_both = good->len > 0 && bad->len > 0;
    GPtrArray *changes = has_both ? figure_comparison_make(branch->source.kernels, good, bad).changes
                                  : g_ptr_array_ref(draft->regression->changes);
    for (guint i = changes->len; i-- > 0;) {
        Change *change = changes->pdata[i];
        change->regressed = FALSE;
        if (!change->source)
            g_ptr_array_remove_index(changes, i);
    }
    g_ptr_array_set_size(changes, (int)MIN(changes->len, MAX_KERNEL_CHANGES));
    return changes;
}

void slowdown_describe(Draft *draft, const PerformanceBranch *branch)
{
    Regression *regression = draft->regression;
    CellSource cells = branch->source.cells;
    g_autoptr(GPtrArray) all = list_bad_cells(regression, cells, FALSE),
                         open = list_bad_cells(regression, cells, TRUE),
                         never = list_unaffected(draft, cells, all);
    g_autoptr(GPtrArray) changes =
        benchmark_changes_list(branch->source.benchmarks, all, never, draft->families);
    /* The results of a closed regression may no longer be kept. */
    if (changes->len == 0)
        return;
    g_free(regression->text);
    regression->text = draft_describe_changes(changes);
    g_autoptr(GPtrArray) of_kernels = find_kernel_changes(draft, branch, ((const Cell *)all->pdata[0])->axes);
    while (of_kernels->len > 0)
        g_ptr_array_add(changes, g_ptr_array_steal_index(of_kernels, 0));
    g_ptr_array_unref(regression->changes);
    regression->changes = g_steal_pointer(&changes);

    const GPtrArray *present = open->len > 0 ? open : all;
    g_clear_pointer(&regression->cells, g_array_unref);
    regression->cells = g_array_new(FALSE, FALSE, sizeof(gint64));
    EACH (const Cell, cell, present)
        g_array_append_val(regression->cells, cell->id);
    g_autoptr(GPtrArray) others = list_unaffected(draft, cells, present);
    selector_free(regression->where);
    g_free(regression->summary);
    regression->where = benchmark_changes_locate(present, others, &regression->summary);
}
