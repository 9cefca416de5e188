#include "daemon/store/history.h"

#include "matrix/model/each.h"

#define LEAST_READ 16

void history_clear(History *history)
{
    g_clear_pointer(&history->lineage, lineage_free);
    g_clear_pointer(&history->records, g_ptr_array_unref);
    g_clear_pointer(&history->pictures, g_hash_table_unref);
    g_clear_pointer(&history->cells, g_hash_table_unref);
    g_clear_pointer(&history->met, g_hash_table_unref);
    g_clear_pointer(&history->commits, g_ptr_array_unref);
}

static void prepare(History *history)
{
    if (history->lineage)
        return;
    history->lineage = lineage_new();
    history->records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free);
    history->commits = g_ptr_array_new_with_free_func(g_free);
    history->met = g_hash_table_new(g_str_hash, g_str_equal);
}

const Lineage *history_lineage(History *history)
{
    g_assert(history->lineage);
    return history->lineage;
}

const GPtrArray *history_records(History *history)
{
    g_assert(history->records);
    return history->records;
}

static gpointer read_record(sqlite3_stmt *row)
{
    Record *record = g_new(Record, 1);
    *record = (Record){
        .build = sqlite3_column_int64(row, 0),
        .commit = column_text(row, 1),
        .ref = column_text(row, 2),
        .head = column_text(row, 3),
        .rerun = sqlite3_column_int(row, 4),
        .whole = sqlite3_column_int(row, 5),
        .picture_id = sqlite3_column_int64(row, 6),
    };
    return record;
}

static void meet(History *history, const char *commit)
{
    if (g_hash_table_contains(history->met, commit))
        return;
    g_ptr_array_add(history->commits, g_strdup(commit));
    g_hash_table_add(history->met, history->commits->pdata[history->commits->len - 1]);
}

static void read_commit(History *history, const char *commit)
{
    Transaction *transaction = history->transaction;
    sqlite3_stmt *rows = sql_query(transaction, "SELECT parents FROM commits WHERE project = ? AND hash = ?",
                                   "it", history->project, commit);
    if (sql_next(transaction, rows))
        for (const char *const *parent = lineage_add(history->lineage, commit, column_peek(rows, 0)); *parent;
             parent++)
            meet(history, *parent);
    rows = sql_query(transaction,
                     "SELECT build, hash, ref, head, rerun, whole, picture FROM places "
                     "WHERE project = ? AND hash = ? AND picture IS NOT NULL",
                     "it", history->project, commit);
    while (sql_next(transaction, rows))
        g_ptr_array_add(history->records, read_record(rows));
}

static int compare_records(gconstpointer a, gconstpointer b)
{
    gint64 left = (*(Record *const *)a)->build, right = (*(Record *const *)b)->build;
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
    meet(history, commit);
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
        meet(history, column_peek(rows, 0));
        meet(history, column_peek(rows, 1));
    }
    read_commits(history, history->commits->len - history->read);
}

gboolean history_read_on(History *history)
{
    if (!history_is_partial(history))
        return FALSE;
    read_commits(history, MAX(history->read, LEAST_READ));
    return TRUE;
}

/* Reads what it takes to tell which of the ref's builds is its tip. */
static void start_at_tip(History *history, const char *ref)
{
    sqlite3_stmt *rows = sql_query(history->transaction,
                                   "SELECT build, hash, head FROM places WHERE project = ? AND ref = ? "
                                   "AND picture IS NOT NULL AND NOT rerun ORDER BY build DESC LIMIT ?",
                                   "itd", history->project, ref, TIMELINE_MAX_OVERTAKEN);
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
    while (commit && !lineage_descends(history->lineage, head, commit) && history_read_on(history))
        continue;
}

Timeline *history_timeline(History *history, const char *ref, TimelineTest *suffices, gconstpointer context)
{
    start_at_tip(history, ref);
    for (;;) {
        g_autoptr(Timeline) timeline = timeline_new(history->lineage, history->records, ref);
        if (!suffices || suffices(timeline, context) || !history_read_on(history))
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

static const Picture *find_picture(History *history, gint64 id)
{
    if (!history->pictures)
        history->pictures = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)picture_free);
    Picture *picture = g_hash_table_lookup(history->pictures, GSIZE_TO_POINTER(id));
    if (picture)
        return picture;
    sqlite3_stmt *row = sql_query(history->transaction, "SELECT picture FROM pictures WHERE id = ?", "i", id);
    g_autoptr(json_t) json = sql_next(history->transaction, row) ? column_json(row, 0) : NULL;
    g_hash_table_insert(history->pictures, GSIZE_TO_POINTER(id), picture = picture_from_json(json));
    return picture;
}

Timeline *history_illustrate(History *history, Timeline *timeline)
{
    for (guint i = 0; i < timeline->points->len; i++) {
        Record *record = g_array_index(timeline->points, Point, i).record;
        record->picture = find_picture(history, record->picture_id);
    }
    return timeline;
}

static gboolean is_settled(const Cell *cell)
{
    return cell->outcome.state == CELL_PASSED || cell->outcome.state == CELL_FAILED;
}

GPtrArray *history_merge_cells(History *history, const GPtrArray *records)
{
    GPtrArray *merged = g_ptr_array_new();
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Record, record, records) {
        const GPtrArray *cells = history_cells(history, record->build);
        EACH (Cell, cell, cells) {
            g_autofree char *key = axes_key(cell->axes);
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
            if (!place) {
                g_ptr_array_add(merged, cell);
                g_hash_table_insert(places, g_steal_pointer(&key), GUINT_TO_POINTER(merged->len));
            } else if (!is_settled(merged->pdata[place - 1]) && is_settled(cell)) {
                merged->pdata[place - 1] = cell;
            }
        }
    }
    return merged;
}

char *history_default_branch(History *history)
{
    /* The remote's counts once it has a build. Until a checkout has shown the remote's, a build that named no
     * ref tells it, or else custom. */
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
