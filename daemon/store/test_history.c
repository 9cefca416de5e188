#include "daemon/store/test_history.h"

#include "daemon/store/rows.h"

#include <stdio.h>
#include <zstd.h>

/* Each query of this file starts with these columns. */
#define RUN_COLUMNS "runs.id, ran, passed, failed, flaky, durations "
#define RUNS_OF_BLOCK "test_run_blocks AS runs INDEXED BY test_run_blocks_in_order "
enum {
    COLUMN_ID,
    COLUMN_RAN,
    COLUMN_PASSED,
    COLUMN_FAILED,
    COLUMN_FLAKY,
    COLUMN_DURATIONS,
    COLUMN_MORE
};

static gboolean column_has(sqlite3_stmt *row, int column, gint64 test)
{
    return (sqlite3_column_int64(row, column) & test_bit(test)) != 0;
}

static TestState state_of(sqlite3_stmt *row, gint64 test)
{
    return column_has(row, COLUMN_PASSED, test)   ? TEST_PASSED
           : column_has(row, COLUMN_FAILED, test) ? TEST_FAILED
                                                  : TEST_SKIPPED;
}

/* The test's item in one of the row's arrays. */
static json_t *item_of(sqlite3_stmt *row, const json_t *array, gint64 test)
{
    return json_array_get(array,
                          __builtin_popcountll(sqlite3_column_int64(row, COLUMN_RAN) & (test_bit(test) - 1)));
}

typedef void RowVisitor(sqlite3_stmt *row, guint64 tests, gpointer context);

/* Visits each row, with the tests for which it holds one of the latest TESTS_WINDOW runs. COLUMN_MORE says
 * whether the row has the key's inputs, and the next column is its cell. */
static void visit_window(Transaction *transaction, const TestRunKey *key, TestSet wanted, RowVisitor *visit,
                         gpointer context)
{
    int seen[TESTS_PER_BLOCK] = {0};
    gint64 before = G_MAXINT64;
    /* The query starts again whenever fewer tests are wanted, since its index passes over other rows. */
    for (guint64 asked = 0; wanted.tests && asked != wanted.tests;) {
        asked = wanted.tests;
        sqlite3_stmt *row =
            sql_query(transaction,
                      "SELECT " RUN_COLUMNS ", inputs = ?, cell FROM " RUNS_OF_BLOCK
                      "WHERE project = ? AND block = ? AND id < ? AND ran & ? AND cell != ? ORDER BY id DESC",
                      "tiiiii", key->inputs, wanted.project, wanted.block, before, asked, key->cell);
        while (asked == wanted.tests && sql_next(transaction, row)) {
            before = sqlite3_column_int64(row, COLUMN_ID);
            guint64 tests = asked & sqlite3_column_int64(row, COLUMN_RAN);
            visit(row, tests, context);
            for (int i = 0; i < TESTS_PER_BLOCK; i++)
                if (tests & test_bit(i) && ++seen[i] == TESTS_WINDOW)
                    wanted.tests &= ~test_bit(i);
        }
    }
}

typedef struct {
    Transaction *transaction;
    const char *default_branch;
    TestTotals *totals;
    GArray *runs[TESTS_PER_BLOCK]; /* PlacedRun */
    GStringChunk *texts;           /* owns the texts of the runs */
} Summing;

/* Leaves `state` to the caller. */
static PlacedRun place_run(const Summing *summing, gint64 cell)
{
    sqlite3_stmt *row =
        sql_query(summing->transaction,
                  "SELECT cells.build, coalesce(hash, ''), axes, ref IS NOT NULL, ref = 'refs/heads/' || ?2, "
                  "hash = head AND NOT rerun FROM cells LEFT JOIN build_records USING (build) WHERE id = ?1",
                  "it", cell, summing->default_branch);
    if (!sql_next(summing->transaction, row))
        return (PlacedRun){.axes_key = ""};
    return (PlacedRun){
        .build = sqlite3_column_int64(row, 0),
        .commit = g_string_chunk_insert_const(summing->texts, column_peek(row, 1)),
        .axes_key = g_string_chunk_insert_const(summing->texts, column_peek(row, 2)),
        .standing = sqlite3_column_int(row, 4)   ? STANDING_DEFAULT_BRANCH
                    : sqlite3_column_int(row, 3) ? STANDING_OTHER_REF
                                                 : STANDING_NO_REF,
        .at_tip = sqlite3_column_int(row, 5),
    };
}

static void add_to_totals(sqlite3_stmt *row, guint64 tests, gpointer context)
{
    const Summing *summing = context;
    g_autoptr(json_t) durations = column_json(row, COLUMN_DURATIONS);
    PlacedRun run = place_run(summing, sqlite3_column_int64(row, COLUMN_MORE + 1));
    for (int i = 0; i < TESTS_PER_BLOCK; i++) {
        if (!(tests & test_bit(i)))
            continue;
        TestTotals *totals = &summing->totals[i];
        run.state = state_of(row, i);
        g_array_append_val(summing->runs[i], run);
        totals->runs += run.state != TEST_SKIPPED;
        totals->failed += run.state == TEST_FAILED;
        totals->flaky += column_has(row, COLUMN_FLAKY, i);
        totals->total_ms += run.state == TEST_SKIPPED ? 0 : json_integer_value(item_of(row, durations, i));
    }
}

void test_history_sum_up(Transaction *transaction, const TestSet *set, const char *default_branch,
                         TestTotals totals[TESTS_PER_BLOCK])
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
    Summing summing = {
        .transaction = transaction, .default_branch = default_branch, .totals = totals, .texts = texts};
    for (int i = 0; i < TESTS_PER_BLOCK; i++)
        summing.runs[i] = g_array_new(FALSE, FALSE, sizeof(PlacedRun));
    visit_window(transaction, &(TestRunKey){0}, *set, add_to_totals, &summing);
    for (int i = 0; i < TESTS_PER_BLOCK; i++) {
        totals[i].latest = latest_result_find(summing.runs[i]);
        g_array_unref(summing.runs[i]);
    }
}

static void add_to_earlier(sqlite3_stmt *row, guint64 tests, gpointer context)
{
    guint64 flaky = tests & sqlite3_column_int64(row, COLUMN_FLAKY);
    guint64 failed =
        sqlite3_column_int(row, COLUMN_MORE) ? tests & sqlite3_column_int64(row, COLUMN_FAILED) : 0;
    EarlierRuns *earlier = context;
    for (int i = 0; (flaky || failed) && i < TESTS_PER_BLOCK; i++) {
        earlier[i].was_flaky |= (flaky & test_bit(i)) != 0;
        earlier[i].failed_with_same_inputs |= (failed & test_bit(i)) != 0;
    }
}

void test_history_find_earlier(Transaction *transaction, const TestRunKey *key, const TestSet *set,
                               EarlierRuns earlier[TESTS_PER_BLOCK])
{
    visit_window(transaction, key, *set, add_to_earlier, earlier);
}

static void test_run_free(TestRun *run)
{
    g_free(run->commit);
    axes_free(run->axes);
    g_ptr_array_unref(run->tries);
    g_free(run);
}

static json_t *column_tries(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) != SQLITE_BLOB)
        return column_json(row, column);
    const void *frame = sqlite3_column_blob(row, column);
    gsize size = sqlite3_column_bytes(row, column), length = ZSTD_getFrameContentSize(frame, size);
    g_autofree char *text = length <= G_MAXINT ? g_try_malloc(length) : NULL;
    return text && ZSTD_decompress(text, length, frame, size) == length ? json_loadb(text, length, 0, NULL)
                                                                        : NULL;
}

static TestRun *read_test_run(sqlite3_stmt *row, gint64 test)
{
    g_autoptr(json_t) durations = column_json(row, COLUMN_DURATIONS), ids = column_json(row, COLUMN_MORE),
                      all_tries = column_tries(row, COLUMN_MORE + 1),
                      axes = column_json(row, COLUMN_MORE + 2);
    TestRun *run = g_new(TestRun, 1);
    *run = (TestRun){
        .id = ids ? json_integer_value(item_of(row, ids, test))
                  : sqlite3_column_int64(row, COLUMN_ID) + test_position(test),
        .axes = axes_from_json(axes),
        .build = sqlite3_column_int64(row, COLUMN_MORE + 3),
        .cell = sqlite3_column_int64(row, COLUMN_MORE + 4),
        .commit = column_text(row, COLUMN_MORE + 5),
        .finished_at = sqlite3_column_int64(row, COLUMN_MORE + 6),
        .state = state_of(row, test),
        .flaky = column_has(row, COLUMN_FLAKY, test),
        .duration_ms = json_integer_value(item_of(row, durations, test)),
        .tries = g_ptr_array_new_with_free_func((GDestroyNotify)test_try_free),
    };
    const json_t *tries = item_of(row, all_tries, test);
    for (size_t i = 0; i < MAX(json_array_size(tries), 1); i++)
        g_ptr_array_add(run->tries, test_try_from_json(json_array_get(tries, i)));
    TestTry *last = run->tries->pdata[run->tries->len - 1];
    last->state = run->state;
    last->duration_ms = run->duration_ms;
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
        "SELECT " RUN_COLUMNS ", ids, tries, axes, build, cell, source ->> 'commit', cells.finished_at "
        "FROM " RUNS_OF_BLOCK "CROSS JOIN cells ON cells.id = cell CROSS JOIN builds ON builds.id = build "
        "WHERE runs.project = ? AND block = ? AND runs.id < ? AND ran & ? ORDER BY runs.id DESC",
        "iiii", project, test_block(test), page->before, test_bit(test));
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)test_run_free);
    while (runs->len <= (guint)page->limit && sql_next(transaction, rows)) {
        TestRun *run = read_test_run(rows, test);
        if (run->id < page->before)
            g_ptr_array_add(runs, run);
        else
            test_run_free(run);
    }
    return transaction_finish(transaction, error) ? g_steal_pointer(&runs) : NULL;
}
