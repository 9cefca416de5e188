#include "daemon/store/benchmarks.h"

#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "matrix/model/each.h"

/* More digits than this are noise, and would double the size of the samples. */
#define STORED_DIGITS 7

void benchmarks_save(Transaction *transaction, gint64 cell, const BenchmarkRun *run)
{
    sql_run(transaction, "DELETE FROM benchmark_runs WHERE cell = ?", "i", cell);
    if (!run)
        return;
    g_autofree char *stored =
        sql_text(transaction, sql_query(transaction, "SELECT axes FROM cells WHERE id = ?", "i", cell));
    g_autoptr(json_t) values = stored ? json_loads(stored, 0, NULL) : NULL;
    g_autoptr(Axes) axes = axes_from_json(values);
    g_autofree char *key = axes_key(axes);
    if (!sql_run(transaction,
                 "INSERT INTO benchmark_runs (cell, project, axes_key, state, base_commit) "
                 "SELECT cells.id, project, ?2, ?3, ?4 FROM cells JOIN builds ON builds.id = build "
                 "WHERE cells.id = ?1",
                 "ittt", cell, key, BENCHMARK_RUN_STATE_NAMES[run->state], run->base_commit))
        return;
    gint64 bytes = 0;
    for (guint i = 0; i < run->results->len; i++) {
        const BenchmarkResult *result = run->results->pdata[i];
        g_autoptr(json_t) json = benchmark_result_to_json(result);
        json_object_del(json, "text");
        g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(STORED_DIGITS));
        sql_run(transaction,
                "INSERT OR IGNORE INTO benchmark_results (cell, name, position, result) VALUES (?, ?, ?, ?)",
                "itdt", cell, result->name, (int)i, text);
        bytes += (gint64)(strlen(text) + 2 * strlen(result->name));
    }
    sql_run(transaction, "UPDATE benchmark_runs SET bytes = ? WHERE cell = ?", "ii", bytes, cell);
}

void benchmarks_remove_results(Transaction *transaction, gint64 cell)
{
    sql_delete_in_bulk(transaction, "DELETE FROM benchmark_results WHERE cell = ?", cell);
    sql_run(transaction, "UPDATE benchmark_runs SET bytes = 0 WHERE cell = ?", "i", cell);
}

static gpointer read_result(sqlite3_stmt *row)
{
    g_autoptr(json_t) json = column_json(row, 0);
    return benchmark_result_from_json(json);
}

BenchmarkRun *benchmarks_find(Transaction *transaction, gint64 cell)
{
    g_autofree char *text =
        sql_text(transaction,
                 sql_query(transaction, "SELECT outcome -> 'benchmarks' FROM cells WHERE id = ?", "i", cell));
    g_autoptr(json_t) summary = text ? json_loads(text, 0, NULL) : NULL;
    BenchmarkRun *run = benchmark_run_from_json(summary);
    if (!run)
        return NULL;
    sqlite3_stmt *rows = sql_query(
        transaction, "SELECT result FROM benchmark_results WHERE cell = ? ORDER BY position", "i", cell);
    g_autoptr(GPtrArray) results =
        sql_all(transaction, rows, read_result, (GDestroyNotify)benchmark_result_free);
    if (results->len > 0) {
        g_ptr_array_unref(run->results);
        run->results = g_steal_pointer(&results);
    }
    return run;
}

BenchmarkRun *store_find_benchmarks(Store *store, gint64 cell, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(BenchmarkRun) run = benchmarks_find(transaction, cell);
    if (!run)
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND, "cell %" G_GINT64_FORMAT " ran no benchmarks",
                         cell);
    return transaction_finish(transaction, error) ? g_steal_pointer(&run) : NULL;
}

static gpointer read_past_run(sqlite3_stmt *row)
{
    g_autoptr(json_t) summary = column_json(row, 3), unclear = column_json(row, 4);
    g_autoptr(BenchmarkRun) of_failed_step = benchmark_run_from_json(summary);
    g_autoptr(BenchmarkRun) with_unclear = benchmark_run_from_json(unclear);
    PastRun *run = g_new(PastRun, 1);
    *run = (PastRun){column_text(row, 0), column_text(row, 1), column_name(row, 2, BENCHMARK_RUN_STATE_NAMES),
                     past_run_broke_some(of_failed_step), past_run_may_be_slower(with_unclear)};
    return run;
}

GPtrArray *benchmarks_list_past_runs(Transaction *transaction, gint64 project, const char *ref,
                                     const Axes *axes, int limit)
{
    g_autofree char *key = axes_key(axes);
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT hash, base_commit, benchmark_runs.state, "
                  "(SELECT outcome -> 'benchmarks' FROM json_each(outcome, '$.steps') "
                  "WHERE value ->> 'name' = '" STEP_BENCHMARK "' AND value ->> 'state' = 'failed'), "
                  "iif(outcome ->> '$.benchmarks.counts.unclear', outcome -> 'benchmarks', NULL) "
                  "FROM benchmark_runs CROSS JOIN cells ON cells.id = cell "
                  "CROSS JOIN build_records USING (build) WHERE benchmark_runs.project = ? "
                  "AND axes_key = ? AND ref = ? "
                  "AND result_summary IS NOT NULL ORDER BY cell DESC LIMIT ?",
                  "ittd", project, key, ref, limit);
    return sql_all(transaction, rows, read_past_run, (GDestroyNotify)past_run_free);
}

static void cell_benchmark_free(CellBenchmark *found)
{
    axes_free(found->axes);
    benchmark_run_free(found->run);
    g_free(found);
}

static gpointer read_cell_benchmark(sqlite3_stmt *row)
{
    g_autoptr(json_t) axes = column_json(row, 2), summary = column_json(row, 3);
    CellBenchmark *found = g_new(CellBenchmark, 1);
    *found =
        (CellBenchmark){sqlite3_column_int64(row, 1), axes_from_json(axes), benchmark_run_from_json(summary)};
    g_ptr_array_set_size(found->run->results, 0);
    g_ptr_array_add(found->run->results, read_result(row));
    return found;
}

GPtrArray *store_list_benchmark(Store *store, gint64 build, const json_t *axes, const char *name,
                                GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction,
                  "SELECT result, cell, axes, outcome -> 'benchmarks' FROM cells "
                  "CROSS JOIN benchmark_results ON cell = cells.id WHERE build = ?1 AND name = ?2 "
                  "AND json_type(outcome, '$.benchmarks') = 'object' AND " AXES_MATCH("?3") "ORDER BY cell",
                  "itj", build, name, json_incref((json_t *)axes));
    g_autoptr(GPtrArray) found =
        sql_all(transaction, rows, read_cell_benchmark, (GDestroyNotify)cell_benchmark_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&found) : NULL;
}
