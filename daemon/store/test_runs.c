#include "daemon/store/test_runs.h"

#include "daemon/store/rows.h"

void test_runs_save(Transaction *transaction, const TestRunKey *key, const TestResult *result)
{
    const TestTry *last = test_result_last_try(result);
    sql_run(transaction,
            "REPLACE INTO test_runs (test, cell, inputs, state, flaky, duration_ms, tries) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            "iittdij", key->test, key->cell, key->inputs, TEST_STATE_NAMES[last->state], result->flaky,
            last->duration_ms, encode_list(result->tries, (Encoder)test_try_to_json));
}

gboolean test_runs_mark_flaky(Transaction *transaction, const TestRunKey *key, const TestRunMatch *match)
{
    return sql_run(transaction,
                   "UPDATE test_runs SET flaky = 1 WHERE test = ? AND inputs = ? AND cell != ? "
                   "AND (state = ? OR (? AND flaky AND state != 'skipped'))",
                   "ititd", key->test, key->inputs, key->cell, TEST_STATE_NAMES[match->state],
                   match->or_any_flaky) > 0;
}

EarlierRuns test_runs_find_earlier(Transaction *transaction, const TestRunKey *key, int window)
{
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT max(flaky), max(state = 'failed' AND inputs = ?) FROM (SELECT flaky, state, inputs "
                  "FROM test_runs WHERE test = ? AND cell != ? ORDER BY id DESC LIMIT ?)",
                  "tiid", key->inputs, key->test, key->cell, window);
    if (!sql_next(transaction, row))
        return (EarlierRuns){0};
    EarlierRuns earlier = {sqlite3_column_int(row, 0), sqlite3_column_int(row, 1)};
    sqlite3_reset(row);
    return earlier;
}

static void test_run_free(TestRun *run)
{
    g_free(run->commit);
    axes_free(run->axes);
    g_ptr_array_unref(run->tries);
    g_free(run);
}

static gpointer read_test_run(sqlite3_stmt *row)
{
    g_autoptr(json_t) axes = column_json(row, 4), tries = column_json(row, 9);
    TestRun *run = g_new(TestRun, 1);
    *run = (TestRun){
        .id = sqlite3_column_int64(row, 0),
        .build = sqlite3_column_int64(row, 1),
        .cell = sqlite3_column_int64(row, 2),
        .commit = column_text(row, 3),
        .axes = axes_from_json(axes),
        .finished_at = sqlite3_column_int64(row, 5),
        .state = column_name(row, 6, TEST_STATE_NAMES),
        .flaky = sqlite3_column_int(row, 7),
        .duration_ms = sqlite3_column_int64(row, 8),
        .tries = g_ptr_array_new_with_free_func((GDestroyNotify)test_try_free),
    };
    for (size_t i = 0; i < json_array_size(tries); i++)
        g_ptr_array_add(run->tries, test_try_from_json(json_array_get(tries, i)));
    return run;
}

GPtrArray *store_list_test_runs(Store *store, gint64 project, gint64 test, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    if (!sql_next(transaction, sql_query(transaction, "SELECT 1 FROM tests WHERE id = ? AND project = ?",
                                         "ii", test, project)))
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND, "there is no such test");
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT test_runs.id, build, cell, source ->> 'commit', axes, cells.finished_at, test_runs.state, "
        "flaky, "
        "duration_ms, tries FROM test_runs JOIN cells ON cells.id = cell JOIN builds ON builds.id = build "
        "WHERE test = ? AND test_runs.id < ? ORDER BY test_runs.id DESC LIMIT ? + 1",
        "iid", test, page->before, page->limit);
    g_autoptr(GPtrArray) runs = sql_all(transaction, rows, read_test_run, (GDestroyNotify)test_run_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&runs) : NULL;
}
