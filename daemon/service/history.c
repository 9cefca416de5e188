#include "daemon/service/history.h"

#include "daemon/store/benchmarks.h"
#include "daemon/store/branches.h"
#include "daemon/store/build_records.h"
#include "daemon/store/cells.h"
#include "daemon/store/commits.h"
#include "daemon/store/kernels.h"
#include "daemon/store/projects.h"
#include "daemon/store/result_summaries.h"
#include "matrix/history/default_branch.h"
#include "matrix/history/performance_update.h"
#include "matrix/model/each.h"

#define MIN_COMMITS_READ 16

void history_clear(History *history)
{
    g_clear_pointer(&history->commit_graph, commit_graph_free);
    g_clear_pointer(&history->records, g_ptr_array_unref);
    g_clear_pointer(&history->result_summaries, g_hash_table_unref);
    g_clear_pointer(&history->cells, g_hash_table_unref);
    g_clear_pointer(&history->benchmarks, g_hash_table_unref);
    g_clear_pointer(&history->seen, g_hash_table_unref);
    g_clear_pointer(&history->commits, g_ptr_array_unref);
}

static void prepare(History *history)
{
    if (history->commit_graph)
        return;
    history->commit_graph = commit_graph_new();
    history->records = g_ptr_array_new_with_free_func((GDestroyNotify)build_record_free);
    history->commits = g_ptr_array_new_with_free_func(g_free);
    history->seen = g_hash_table_new(g_str_hash, g_str_equal);
}

const CommitGraph *history_commit_graph(History *history)
{
    g_assert(history->commit_graph);
    return history->commit_graph;
}

const GPtrArray *history_records(History *history)
{
    g_assert(history->records);
    return history->records;
}

static void enqueue_commit(History *history, const char *commit)
{
    if (g_hash_table_contains(history->seen, commit))
        return;
    g_ptr_array_add(history->commits, g_strdup(commit));
    g_hash_table_add(history->seen, history->commits->pdata[history->commits->len - 1]);
}

static void read_commit(History *history, const char *commit)
{
    g_autofree char *same_as = NULL;
    g_autofree char *parents = commits_find_parents(history->transaction, history->project, commit, &same_as);
    if (same_as)
        commit_graph_set_same_as(history->commit_graph, commit, same_as);
    if (parents)
        for (const char *const *parent = commit_graph_add(history->commit_graph, commit, parents); *parent;
             parent++)
            enqueue_commit(history, *parent);
    g_autoptr(GPtrArray) records =
        build_records_list_of_commit(history->transaction, history->project, commit);
    while (records->len > 0)
        g_ptr_array_add(history->records, g_ptr_array_steal_index_fast(records, 0));
}

static int compare_records(gconstpointer a, gconstpointer b)
{
    gint64 left = (*(BuildRecord *const *)a)->build, right = (*(BuildRecord *const *)b)->build;
    return (left > right) - (left < right);
}

static void read_commits(History *history, guint count)
{
    for (; count > 0 && history_is_partial(history); count--)
        read_commit(history, history->commits->pdata[history->read++]);
    g_ptr_array_sort(history->records, compare_records);
}

gboolean history_is_partial(const History *history)
{
    return history->commits && history->read < history->commits->len;
}

void history_start_at(History *history, const char *commit)
{
    prepare(history);
    enqueue_commit(history, commit);
    read_commits(history, history->commits->len - history->read);
}

void history_start_at_builds(History *history, const char *ref, gint64 since)
{
    prepare(history);
    g_autoptr(GPtrArray) records =
        build_records_list_since(history->transaction, history->project, ref, since);
    EACH (const BuildRecord, record, records) {
        enqueue_commit(history, record->commit);
        enqueue_commit(history, record->head);
    }
    read_commits(history, history->commits->len - history->read);
}

gboolean history_read_more(History *history)
{
    if (!history_is_partial(history))
        return FALSE;
    read_commits(history, MAX(history->read, MIN_COMMITS_READ));
    return TRUE;
}

gboolean history_read_more_recent(History *history)
{
    return history->read < PERFORMANCE_MAX_COMMITS && history_read_more(history);
}

Timeline *history_timeline(History *history, const char *ref)
{
    g_autoptr(GPtrArray) latest =
        build_records_list_latest(history->transaction, history->project, ref, TIMELINE_MAX_OUT_OF_ORDER);
    const BuildRecord *newest = latest->len ? latest->pdata[0] : NULL;
    history_start_at_builds(history, ref,
                            newest ? ((BuildRecord *)latest->pdata[latest->len - 1])->build : 0);
    while (newest && !commit_graph_descends(history->commit_graph, newest->head, newest->commit) &&
           history_read_more(history))
        continue;
    return timeline_new(history->commit_graph, history->records, ref);
}

gboolean history_extend_timeline(History *history, const char *ref, Timeline **timeline)
{
    if (!history_read_more(history))
        return FALSE;
    timeline_free(*timeline);
    *timeline = timeline_new(history->commit_graph, history->records, ref);
    return TRUE;
}

void history_set_cells(History *history, gint64 build, GPtrArray *cells)
{
    if (!history->cells)
        history->cells = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_hash_table_insert(history->cells, GSIZE_TO_POINTER(build), g_ptr_array_ref(cells));
}

void history_share_cells(History *history, const History *other)
{
    history->cells = other->cells ? g_hash_table_ref(other->cells) : NULL;
}

const GPtrArray *history_cells(History *history, gint64 build)
{
    if (!history->cells || !g_hash_table_contains(history->cells, GSIZE_TO_POINTER(build))) {
        g_autoptr(GPtrArray) cells = cells_read(history->transaction, build);
        history_set_cells(history, build, cells);
    }
    return g_hash_table_lookup(history->cells, GSIZE_TO_POINTER(build));
}

void history_save_result_summary(History *history, gint64 build)
{
    g_autoptr(ResultSummary) summary = result_summary_new(history_cells(history, build));
    gboolean has_verdict = FALSE;
    for (int cell = 0; cell < result_summary_size(summary); cell++)
        has_verdict |= result_summary_has_verdict(summary, cell);
    gint64 id = has_verdict ? result_summaries_intern(history->transaction, history->project, summary) : 0;
    build_records_set_results(history->transaction, build, id, TRIAGE_VERSION);
}

static const GPtrArray *cells_of(gpointer history, gint64 build)
{
    return history_cells(history, build);
}

CellSource history_cell_source(History *history)
{
    return (CellSource){cells_of, history};
}

static const BenchmarkRun *run_of(gpointer context, const Cell *cell)
{
    History *history = context;
    if (!history->benchmarks)
        history->benchmarks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)benchmark_run_free);
    BenchmarkRun *run = g_hash_table_lookup(history->benchmarks, GSIZE_TO_POINTER(cell->id));
    if (!run && (run = benchmarks_find(history->transaction, cell->id)))
        g_hash_table_insert(history->benchmarks, GSIZE_TO_POINTER(cell->id), run);
    return run;
}

static gboolean descends(gpointer context, const char *commit, const char *ancestor)
{
    History *history = context;
    history_start_at(history, commit);
    while (!commit_graph_descends(history->commit_graph, commit, ancestor))
        if (commit_graph_descends(history->commit_graph, ancestor, commit) ||
            !history_read_more_recent(history))
            return FALSE;
    return TRUE;
}

FigureSource history_figure_source(History *history)
{
    return (FigureSource){
        history_cell_source(history), kernels_source(history->transaction), {run_of, descends, history}};
}

static const ResultSummary *find_result_summary(History *history, gint64 id)
{
    if (!history->result_summaries)
        history->result_summaries =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)result_summary_free);
    ResultSummary *summary = g_hash_table_lookup(history->result_summaries, GSIZE_TO_POINTER(id));
    if (!summary)
        g_hash_table_insert(history->result_summaries, GSIZE_TO_POINTER(id),
                            summary = result_summaries_find(history->transaction, id));
    return summary;
}

Timeline *history_load_summaries(History *history, Timeline *timeline)
{
    for (guint i = 0; i < timeline->entries->len; i++) {
        BuildRecord *record = g_array_index(timeline->entries, TimelineEntry, i).record;
        record->result_summary = find_result_summary(history, record->result_summary_id);
    }
    return timeline;
}

static gboolean has_build(gpointer context, const char *ref)
{
    const History *history = context;
    return branches_has_build(history->transaction, history->project, ref);
}

static char *find_built_without_ref(gpointer context)
{
    const History *history = context;
    return branches_find_built_without_ref(history->transaction, history->project);
}

static char *find_first_built(gpointer context)
{
    const History *history = context;
    return branches_find_first_built(history->transaction, history->project);
}

char *history_default_branch(History *history)
{
    g_autoptr(Project) project = projects_find(history->transaction, history->project);
    if (!project)
        return NULL;
    return default_branch_choose(&(DefaultBranchFacts){project->default_branch, project->remote_head,
                                                       has_build, find_built_without_ref, find_first_built,
                                                       history});
}
