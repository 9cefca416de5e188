#include "daemon/store/tests.h"

#include "daemon/store/rows.h"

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

/* The list is in the order of its ids, so the tests of a block are next to each other. */
static void add_totals(Transaction *transaction, const Project *project, const GPtrArray *list)
{
    TestStatistics **tests = (TestStatistics **)list->pdata;
    for (guint first = 0, end = 0; first < list->len; first = end) {
        TestSet set = {project->id, test_block(tests[first]->id), 0};
        for (; end < list->len && test_block(tests[end]->id) == set.block; end++)
            set.tests |= test_bit(tests[end]->id);
        TestTotals totals[TESTS_PER_BLOCK] = {0};
        test_history_sum_up(transaction, &set, project_default_branch(project), totals);
        for (guint i = first; i < end; i++)
            tests[i]->totals = totals[test_position(tests[i]->id)];
    }
}

/* Whether a column of test_run_blocks has the bit of the row of `tests`. */
#define HAS_TEST(column) "block = tests.id / 64 AND " column " & (1 << (tests.id % 64))"

GPtrArray *store_list_tests(Store *store, const Project *project, const TestFilter *filter, const Page *page,
                            GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT id, step, name FROM tests WHERE project = ?1 AND id < ?2 "
        "AND (?3 IS NULL OR instr(lower(name), lower(?3))) "
        "AND (NOT ?4 OR EXISTS (SELECT 1 FROM test_run_blocks INDEXED BY test_run_blocks_flaky "
        "WHERE project = ?1 AND flaky AND " HAS_TEST(
            "flaky") ")) "
                     "AND (?5 IS NULL OR EXISTS (SELECT 1 FROM test_run_blocks INDEXED BY "
                     "test_run_blocks_of_cell WHERE cell = ?5 AND " HAS_TEST(
                         "ran") ")) "
                                "ORDER BY id DESC LIMIT ?6 + 1",
        "iitdnd", project->id, page->before, filter->name, filter->flaky, filter->cell, page->limit);
    g_autoptr(GPtrArray) tests = sql_all(transaction, rows, read_test, (GDestroyNotify)test_statistics_free);
    add_totals(transaction, project, tests);
    return transaction_finish(transaction, error) ? g_steal_pointer(&tests) : NULL;
}
