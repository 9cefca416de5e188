#include "daemon/store/test_history.h"

#include "daemon/store/rows.h"
#include "matrix/model/each.h"

#define INPUTS_HASH_LENGTH 24

/* The hash covers the toolchain, the driver and the card's model, so that a test that one of them breaks does
 * not count as flaky. `cards` may be NULL. */
static char *hash_inputs(const json_t *manifest, const GPtrArray *cards)
{
    static const char *const INPUTS[] = {"axes", "recipe", "lock", "host_tools"};
    const json_t *source = json_object_get(manifest, "source");
    g_autoptr(json_t) inputs = json_pack("[s? s?]", peek_text(source, "commit"), peek_text(source, "edits"));
    for (gsize i = 0; i < G_N_ELEMENTS(INPUTS); i++)
        json_array_append(inputs, json_object_get(manifest, INPUTS[i]));
    for (guint i = 0; cards && i < cards->len; i++) {
        const UsedCard *card = cards->pdata[i];
        json_array_append_new(inputs, json_pack("[s? s?]", card->model, card->driver));
    }
    g_autofree char *text = json_dumps(inputs, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(hash, INPUTS_HASH_LENGTH);
}

static gint64 ensure_test(Transaction *transaction, gint64 project, const TestResult *test)
{
    gint64 id =
        sql_number(transaction,
                   sql_query(transaction, "SELECT id FROM tests WHERE project = ? AND step = ? AND name = ?",
                             "itt", project, test->step, test->name));
    if (id)
        return id;
    sql_run(transaction, "INSERT INTO tests (project, step, name) VALUES (?, ?, ?)", "itt", project,
            test->step, test->name);
    return sql_inserted_id(transaction);
}

static void record(Transaction *transaction, gint64 id, gint64 cell, const char *inputs, TestResult *test)
{
    const TestTry *last = test_result_last_try(test);
    const char *state = TEST_STATE_NAMES[last->state];
    if (last->state != TEST_SKIPPED &&
        sql_run(transaction,
                "UPDATE test_runs SET flaky = 1 WHERE test = ?1 AND inputs = ?2 AND cell != ?3 "
                "AND state != 'skipped' AND (state != ?4 OR (flaky AND ?4 = 'failed'))",
                "itit", id, inputs, cell, state))
        test->flaky = TRUE;
    sql_run(transaction,
            "REPLACE INTO test_runs (test, cell, inputs, state, flaky, duration_ms, tries) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            "iittdij", id, cell, inputs, state, test->flaky, last->duration_ms,
            encode_list(test->tries, (Encoder)test_try_to_json));
}

static int compare_failed_first(gconstpointer first, gconstpointer second)
{
    const TestResult *a = *(TestResult *const *)first, *b = *(TestResult *const *)second;
    return (b->flaky || test_result_last_try(b)->state == TEST_FAILED) -
           (a->flaky || test_result_last_try(a)->state == TEST_FAILED);
}

gboolean store_record_tests(Store *store, gint64 cell, Outcome *outcome, const json_t *manifest,
                            GError **error)
{
    if (outcome->tests->len > 0 && (outcome->state == CELL_PASSED || outcome->state == CELL_FAILED)) {
        g_autofree char *off_card = hash_inputs(manifest, NULL),
                        *on_card = hash_inputs(manifest, outcome->cards);
        g_autoptr(Transaction) transaction = transaction_write_progress(store);
        gint64 project = sql_number(
            transaction,
            sql_query(transaction,
                      "SELECT project FROM cells JOIN builds ON builds.id = build WHERE cells.id = ?", "i",
                      cell));
        EACH (TestResult, test, outcome->tests)
            record(transaction, ensure_test(transaction, project, test), cell,
                   g_str_equal(test->step, STEP_GPU_TEST) ? on_card : off_card, test);
        if (!transaction_finish(transaction, error))
            return FALSE;
    }
    if (outcome->tests->len > TESTS_LISTED) {
        g_ptr_array_sort(outcome->tests, compare_failed_first);
        g_ptr_array_set_size(outcome->tests, TESTS_LISTED);
    }
    return TRUE;
}

static void free_json(gpointer json)
{
    json_decref(json);
}

static void add_statistics(Transaction *transaction, json_t *test)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT total(state != 'skipped'), total(state = 'failed'), total(flaky), "
        "       avg(duration_ms) FILTER (WHERE state != 'skipped'), "
        "       (SELECT state FROM test_runs WHERE test = ?1 ORDER BY id DESC LIMIT 1) "
        "FROM (SELECT state, flaky, duration_ms FROM test_runs WHERE test = ?1 ORDER BY id DESC LIMIT ?2)",
        "id", decode_integer(test, "id"), TESTS_WINDOW);
    if (!sql_next(transaction, row))
        return;
    json_int_t runs = sqlite3_column_int64(row, 0), flaky = sqlite3_column_int64(row, 2);
    json_object_update_new(test,
                           json_pack("{so sI sI sI sf sI}", "state", encode_text(column_peek(row, 4)), "runs",
                                     runs, "failed", (json_int_t)sqlite3_column_int64(row, 1), "flaky", flaky,
                                     "flaky_rate", runs ? (double)flaky / (double)runs : 0.0, "duration_ms",
                                     (json_int_t)sqlite3_column_int64(row, 3)));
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
    g_autoptr(GPtrArray) tests = sql_all(transaction, rows, row_to_json, free_json);
    EACH (json_t, test, tests)
        add_statistics(transaction, test);
    return transaction_finish(transaction, error) ? g_steal_pointer(&tests) : NULL;
}

GPtrArray *store_list_test_runs(Store *store, gint64 project, gint64 test, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction, "SELECT id, step, name FROM tests WHERE id = ? AND project = ?", "ii", test, project);
    json_decref(sql_one(transaction, rows, row_to_json, "test"));
    rows = sql_query(
        transaction,
        "SELECT test_runs.id AS id, build, cell, json_extract(source, '$.commit') AS 'commit', "
        "       axes AS 'axes:json', cells.finished_at AS 'finished_at:time', test_runs.state AS state, "
        "       flaky AS 'flaky:bool', duration_ms, tries AS 'tries:json' "
        "FROM test_runs JOIN cells ON cells.id = cell JOIN builds ON builds.id = build "
        "WHERE test = ? AND test_runs.id < ? ORDER BY test_runs.id DESC LIMIT ? + 1",
        "iid", test, page->before, page->limit);
    return sql_finish_list(transaction, rows, error);
}
