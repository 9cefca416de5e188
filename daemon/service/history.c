#include "daemon/service/history.h"

#include "matrix/model/each.h"

#define MIN_COMMITS_READ 16

void history_clear(History *history)
{
    g_clear_pointer(&history->commit_graph, commit_graph_free);
    g_clear_pointer(&history->records, g_ptr_array_unref);
    g_clear_pointer(&history->result_summaries, g_hash_table_unref);
    g_clear_pointer(&history->cells, g_hash_table_unref);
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

static gpointer read_record(sqlite3_stmt *row)
{
    BuildRecord *record = g_new(BuildRecord, 1);
    *record = (BuildRecord){
        .build = sqlite3_column_int64(row, 0),
        .commit = column_text(row, 1),
        .ref = column_text(row, 2),
        .head = column_text(row, 3),
        .rerun = sqlite3_column_int(row, 4),
        .whole = sqlite3_column_int(row, 5),
        .result_summary_id = sqlite3_column_int64(row, 6),
    };
    return record;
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
    Transaction *transaction = history->transaction;
    sqlite3_stmt *rows = sql_query(transaction, "SELECT parents FROM commits WHERE project = ? AND hash = ?",
                                   "it", history->project, commit);
    if (sql_next(transaction, rows))
        for (const char *const *parent =
                 commit_graph_add(history->commit_graph, commit, column_peek(rows, 0));
             *parent; parent++)
            enqueue_commit(history, *parent);
    rows = sql_query(transaction,
                     "SELECT build, hash, ref, head, rerun, whole, picture FROM places "
                     "WHERE project = ? AND hash = ? AND picture IS NOT NULL",
                     "it", history->project, commit);
    while (sql_next(transaction, rows))
        g_ptr_array_add(history->records, read_record(rows));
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
    sqlite3_stmt *rows =
        sql_query(history->transaction,
                  "SELECT hash, head FROM places WHERE project = ? AND ref = ? AND build >= ? "
                  "AND picture IS NOT NULL",
                  "iti", history->project, ref, since);
    while (sql_next(history->transaction, rows)) {
        enqueue_commit(history, column_peek(rows, 0));
        enqueue_commit(history, column_peek(rows, 1));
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

/* Reads enough history to tell which of the ref's builds is its tip. */
static void start_at_tip(History *history, const char *ref)
{
    sqlite3_stmt *rows = sql_query(history->transaction,
                                   "SELECT build, hash, head FROM places WHERE project = ? AND ref = ? "
                                   "AND picture IS NOT NULL AND NOT rerun ORDER BY build DESC LIMIT ?",
                                   "itd", history->project, ref, TIMELINE_MAX_OUT_OF_ORDER);
    g_autofree char *commit = NULL, *head = NULL;
    gint64 since = 0;
    while (sql_next(history->transaction, rows)) {
        since = sqlite3_column_int64(rows, 0);
        if (!commit) {
            commit = column_text(rows, 1);
            head = column_text(rows, 2);
        }
    }
    history_start_at_builds(history, ref, since);
    while (commit && !commit_graph_descends(history->commit_graph, head, commit) &&
           history_read_more(history))
        continue;
}

Timeline *history_timeline(History *history, const char *ref, TimelineTest *is_enough, gconstpointer context)
{
    start_at_tip(history, ref);
    for (;;) {
        g_autoptr(Timeline) timeline = timeline_new(history->commit_graph, history->records, ref);
        if (!is_enough || is_enough(timeline, context) || !history_read_more(history))
            return g_steal_pointer(&timeline);
    }
}

const GPtrArray *history_cells(History *history, gint64 build)
{
    if (!history->cells)
        history->cells = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    GPtrArray *cells = g_hash_table_lookup(history->cells, GSIZE_TO_POINTER(build));
    if (!cells)
        g_hash_table_insert(history->cells, GSIZE_TO_POINTER(build),
                            cells = cells_read(history->transaction, build));
    return cells;
}

static const ResultSummary *find_result_summary(History *history, gint64 id)
{
    if (!history->result_summaries)
        history->result_summaries =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)result_summary_free);
    ResultSummary *result_summary = g_hash_table_lookup(history->result_summaries, GSIZE_TO_POINTER(id));
    if (result_summary)
        return result_summary;
    sqlite3_stmt *row = sql_query(history->transaction, "SELECT picture FROM pictures WHERE id = ?", "i", id);
    g_autoptr(json_t) json = sql_next(history->transaction, row) ? column_json(row, 0) : NULL;
    g_hash_table_insert(history->result_summaries, GSIZE_TO_POINTER(id),
                        result_summary = result_summary_from_json(json));
    return result_summary;
}

Timeline *history_load_summaries(History *history, Timeline *timeline)
{
    for (guint i = 0; i < timeline->entries->len; i++) {
        BuildRecord *record = g_array_index(timeline->entries, TimelineEntry, i).record;
        record->result_summary = find_result_summary(history, record->result_summary_id);
    }
    return timeline;
}

static gboolean has_verdict(const Cell *cell)
{
    return cell->outcome.state == CELL_PASSED || cell->outcome.state == CELL_FAILED;
}

GPtrArray *history_merge_cells(History *history, const GPtrArray *records)
{
    GPtrArray *merged = g_ptr_array_new();
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const BuildRecord, record, records) {
        const GPtrArray *cells = history_cells(history, record->build);
        EACH (Cell, cell, cells) {
            g_autofree char *key = axes_key(cell->axes);
            guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
            if (!position) {
                g_ptr_array_add(merged, cell);
                g_hash_table_insert(positions, g_steal_pointer(&key), GUINT_TO_POINTER(merged->len));
            } else if (!has_verdict(merged->pdata[position - 1]) && has_verdict(cell)) {
                merged->pdata[position - 1] = cell;
            }
        }
    }
    return merged;
}

char *history_default_branch(History *history)
{
    /* In order of preference: the branch that an admin set; the remote's HEAD, once it has a build; the
     * branch of the last build that named no ref; main or master; the first branch that was built. */
    sqlite3_stmt *row = sql_query(
        history->transaction,
        "SELECT coalesce((SELECT 'refs/heads/' || default_branch FROM projects WHERE id = ?1), "
        "                (SELECT ref FROM places WHERE project = ?1 "
        "                 AND ref = (SELECT 'refs/heads/' || remote_head FROM projects WHERE id = ?1)), "
        "                (SELECT places.ref FROM builds INDEXED BY builds_of_no_ref "
        "CROSS JOIN places ON build = id WHERE builds.project = ?1 "
        "                 AND builds.ref IS NULL AND places.ref GLOB 'refs/heads/*' ORDER BY id DESC), "
        "                (SELECT ref FROM places WHERE project = ?1 "
        "                 AND ref IN ('refs/heads/main', 'refs/heads/master')), "
        "                (SELECT ref FROM places WHERE project = ?1 "
        "AND ref GLOB 'refs/heads/*' ORDER BY build))",
        "i", history->project);
    return sql_next(history->transaction, row) ? column_text(row, 0) : NULL;
}
