#include "daemon/store/retention_items.h"

#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"

static void built_branch_free(BuiltBranch *branch)
{
    g_free(branch->ref);
    g_free(branch);
}

static gpointer read_built_branch(sqlite3_stmt *row)
{
    BuiltBranch *branch = g_new(BuiltBranch, 1);
    *branch = (BuiltBranch){sqlite3_column_int64(row, 0), column_text(row, 1)};
    return branch;
}

GPtrArray *store_list_built_branches(Store *store, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT DISTINCT project, ref FROM build_records WHERE ref GLOB "
                                   "'refs/heads/*' AND result_summary IS NOT NULL AND " IS_KEPT("project"),
                                   "");
    g_autoptr(GPtrArray) branches =
        sql_all(transaction, rows, read_built_branch, (GDestroyNotify)built_branch_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&branches) : NULL;
}

#define END_OF_CELL "coalesce(cells.finished_at, builds.finished_at) "

static gint64 read_end_time(sqlite3_stmt *row)
{
    gint64 time = sqlite3_column_int64(row, 0);
    return time ? time : CELL_NOT_ENDED;
}

/* The query gives each item's time, id and bytes. */
static GArray *list_items(Store *store, const char *query, GError **error)
{
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(RetentionItem));
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction, query, "");
    while (sql_next(transaction, rows)) {
        RetentionItem item = {.id = sqlite3_column_int64(rows, 1),
                              .time = read_end_time(rows),
                              .bytes = sqlite3_column_int64(rows, 2)};
        g_array_append_val(items, item);
    }
    return transaction_finish(transaction, error) ? g_steal_pointer(&items) : NULL;
}

GArray *store_list_logs(Store *store, GError **error)
{
    return list_items(store,
                      "SELECT " END_OF_CELL ", cell, log_bytes + coalesce(cell_kernels.bytes, 0) "
                      "+ coalesce(benchmark_runs.bytes, 0) FROM "
                      "(SELECT cell, sum(length(data)) AS log_bytes FROM log_chunks GROUP BY cell) "
                      "LEFT JOIN cell_kernels USING (cell) LEFT JOIN benchmark_runs USING (cell) "
                      "JOIN cells ON cells.id = cell JOIN builds ON builds.id = build "
                      "WHERE log_size IS NOT NULL",
                      error);
}

/* What a row of test_run_blocks takes in its other columns and its indexes. */
#define BLOCK_OVERHEAD "170"

GArray *store_list_cells_with_test_runs(Store *store, GError **error)
{
    return list_items(
        store,
        "SELECT " END_OF_CELL ", cell, bytes FROM (SELECT cell, sum(" BLOCK_OVERHEAD " + length(durations) + "
        "coalesce(length(ids), 0) + coalesce(length(tries), 0)) AS bytes FROM test_run_blocks GROUP BY cell) "
        "JOIN cells ON cells.id = cell JOIN builds ON builds.id = build",
        error);
}

gboolean store_fill_cell_times(Store *store, GArray *items, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    for (guint i = 0; i < items->len; i++) {
        RetentionItem *item = &g_array_index(items, RetentionItem, i);
        sqlite3_stmt *row =
            sql_query(transaction,
                      "SELECT " END_OF_CELL "FROM cells JOIN builds ON builds.id = build WHERE cells.id = ?",
                      "i", item->id);
        item->time = sql_next(transaction, row) ? read_end_time(row) : 0;
    }
    return transaction_finish(transaction, error);
}
