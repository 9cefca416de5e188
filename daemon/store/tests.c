#include "daemon/store/tests.h"

#include "daemon/store/rows.h"
#include "matrix/model/each.h"

gint64 tests_find_or_insert(Transaction *transaction, gint64 project, const char *step, const char *name)
{
    gint64 id =
        sql_number(transaction,
                   sql_query(transaction, "SELECT id FROM tests WHERE project = ? AND step = ? AND name = ?",
                             "itt", project, step, name));
    if (id)
        return id;
    sql_run(transaction, "INSERT INTO tests (project, step, name) VALUES (?, ?, ?)", "itt", project, step,
            name);
    return sql_inserted_id(transaction);
}

static void test_statistics_free(TestStatistics *test)
{
    g_free(test->step);
    g_free(test->name);
    g_free(test);
}

static gpointer read_test(sqlite3_stmt *row)
{
    TestStatistics *test = g_new(TestStatistics, 1);
    *test = (TestStatistics){
        .id = sqlite3_column_int64(row, 0), .step = column_text(row, 1), .name = column_text(row, 2)};
    return test;
}

static void add_statistics(Transaction *transaction, TestStatistics *test)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT total(state != 'skipped'), total(state = 'failed'), total(flaky), "
        "       avg(duration_ms) FILTER (WHERE state != 'skipped'), "
        "       (SELECT state FROM test_runs WHERE test = ?1 ORDER BY id DESC LIMIT 1) "
        "FROM (SELECT state, flaky, duration_ms FROM test_runs WHERE test = ?1 ORDER BY id DESC LIMIT ?2)",
        "id", test->id, TESTS_WINDOW);
    if (!sql_next(transaction, row))
        return;
    test->runs = sqlite3_column_int64(row, 0);
    test->failed = sqlite3_column_int64(row, 1);
    test->flaky = sqlite3_column_int64(row, 2);
    test->duration_ms = sqlite3_column_int64(row, 3);
    test->has_state = column_peek(row, 4) != NULL;
    test->state = column_name(row, 4, TEST_STATE_NAMES);
    sqlite3_reset(row);
}

GPtrArray *store_list_tests(Store *store, gint64 project, const TestFilter *filter, const Page *page,
                            GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT id, step, name FROM tests WHERE project = ?1 AND id < ?2 "
                  "AND (?3 IS NULL OR instr(lower(name), lower(?3))) "
                  "AND (NOT ?4 OR EXISTS (SELECT 1 FROM test_runs WHERE test = tests.id AND flaky)) "
                  "AND (?5 IS NULL OR EXISTS (SELECT 1 FROM test_runs WHERE cell = ?5 AND test = tests.id)) "
                  "ORDER BY id DESC LIMIT ?6 + 1",
                  "iitdnd", project, page->before, filter->name, filter->flaky, filter->cell, page->limit);
    g_autoptr(GPtrArray) tests = sql_all(transaction, rows, read_test, (GDestroyNotify)test_statistics_free);
    EACH (TestStatistics, test, tests)
        add_statistics(transaction, test);
    return transaction_finish(transaction, error) ? g_steal_pointer(&tests) : NULL;
}
