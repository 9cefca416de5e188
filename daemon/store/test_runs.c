#include "daemon/store/test_runs.h"

#include "daemon/store/rows.h"

#include <zstd.h>

#define ROWS_DELETED_AT_ONCE 16
#define COMPRESSION_LEVEL 1

char *test_runs_encode_tries(const TestResult *test)
{
    const TestTry *last = test_result_last_try(test);
    if (test->tries->len == 1 && !last->card && !last->message && !last->has_tolerance)
        return NULL;
    /* The last try's duration is the run's. Without it, the tries of many runs are the same text. */
    g_autoptr(json_t) tries = encode_list(test->tries, (Encoder)test_try_to_json);
    json_object_del(json_array_get(tries, test->tries->len - 1), "duration_ms");
    return encode_document(tries);
}

static GBytes *compress(Transaction *transaction, const GString *text)
{
    gsize room = ZSTD_compressBound(text->len);
    void *frame = g_malloc(room);
    gsize length = ZSTD_compress(frame, room, text->str, text->len, COMPRESSION_LEVEL);
    if (ZSTD_isError(length)) {
        transaction_fail(transaction, HEDDLE_ERROR_INTERNAL, "cannot compress the tests' tries: %s",
                         ZSTD_getErrorName(length));
        length = 0;
    }
    return g_bytes_new_take(frame, length);
}

void test_runs_save(Transaction *transaction, const TestRunKey *key, const TestSet *set,
                    const NewTestRun runs[TESTS_PER_BLOCK])
{
    guint64 in_state[TEST_SKIPPED + 1] = {0}, flaky = 0;
    g_autoptr(json_t) durations = json_array();
    g_autoptr(GString) tries = g_string_new(NULL);
    gboolean has_tries = FALSE;
    for (int i = 0; i < TESTS_PER_BLOCK; i++) {
        if (!(set->tests & test_bit(i)))
            continue;
        in_state[runs[i].state] |= test_bit(i);
        flaky |= runs[i].flaky ? test_bit(i) : 0;
        json_array_append_new(durations, json_integer(runs[i].duration_ms));
        g_string_append(g_string_append_c(tries, tries->len ? ',' : '['),
                        runs[i].tries ? runs[i].tries : "null");
        has_tries |= runs[i].tries != NULL;
    }
    g_autoptr(GBytes) frame =
        has_tries ? compress(transaction, g_string_append_c(tries, ']')) : g_bytes_new(NULL, 0);
    sql_run(
        transaction,
        "INSERT INTO test_run_blocks (id, project, cell, block, inputs, ran, passed, failed, flaky, "
        "durations, "
        "tries) VALUES (? + coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'test_run_blocks'), 0), "
        "?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "diiitiiiijb", TESTS_PER_BLOCK, set->project, key->cell, set->block, key->inputs, set->tests,
        in_state[TEST_PASSED], in_state[TEST_FAILED], flaky, g_steal_pointer(&durations), frame);
}

#define MATCHING_RUNS "?5 & (iif(?6, passed, failed) | iif(?7, flaky & (passed | failed), 0))"

guint64 test_runs_mark_flaky(Transaction *transaction, const TestRunKey *key, const TestSet *set,
                             const TestRunMatch *match)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "UPDATE test_run_blocks INDEXED BY test_run_blocks_alike SET flaky = flaky | (" MATCHING_RUNS ") "
        "WHERE inputs = ?1 AND block = ?2 AND project = ?3 AND cell != ?4 AND " MATCHING_RUNS
        " RETURNING " MATCHING_RUNS,
        "tiiiidd", key->inputs, set->block, set->project, key->cell, set->tests, match->state == TEST_PASSED,
        match->or_any_flaky);
    guint64 marked = 0;
    while (sql_next(transaction, rows))
        marked |= sqlite3_column_int64(rows, 0);
    return marked;
}

static void forget_unless_run(Transaction *transaction, TestSet set)
{
    sqlite3_stmt *rows =
        sql_query(transaction, "SELECT ran FROM test_run_blocks WHERE project = ? AND block = ? AND ran & ?",
                  "iii", set.project, set.block, set.tests);
    while (set.tests && sql_next(transaction, rows))
        set.tests &= ~(guint64)sqlite3_column_int64(rows, 0);
    for (int i = 0; i < TESTS_PER_BLOCK; i++)
        if (set.tests & test_bit(i))
            sql_run(transaction, "DELETE FROM tests WHERE id = ?", "i", set.block * TESTS_PER_BLOCK + i);
}

/* Returns FALSE if no run is left. */
static gboolean delete_some(Transaction *transaction, gint64 cell, gboolean forget_tests)
{
    sqlite3_stmt *rows = sql_query(transaction,
                                   "DELETE FROM test_run_blocks WHERE id IN (SELECT id FROM test_run_blocks "
                                   "WHERE cell = ? LIMIT ?) RETURNING project, block, ran",
                                   "id", cell, ROWS_DELETED_AT_ONCE);
    TestSet deleted[ROWS_DELETED_AT_ONCE];
    int count = 0;
    while (sql_next(transaction, rows))
        deleted[count++] = (TestSet){sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                                     sqlite3_column_int64(rows, 2)};
    for (int i = 0; forget_tests && i < count; i++)
        forget_unless_run(transaction, deleted[i]);
    return count == ROWS_DELETED_AT_ONCE;
}

gboolean store_delete_test_runs(Store *store, gint64 cell, gboolean forget_tests, GError **error)
{
    for (gboolean more = TRUE; more;) {
        g_autoptr(Transaction) transaction = transaction_write_progress(store);
        do
            more = delete_some(transaction, cell, forget_tests);
        while (more && transaction_has_time_left(transaction));
        if (!transaction_finish(transaction, error))
            return FALSE;
    }
    return TRUE;
}
