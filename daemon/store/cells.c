#include "daemon/store/cells.h"

#include "daemon/store/benchmarks.h"
#include "daemon/store/kernels.h"
#include "daemon/store/manifests.h"
#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "runners/system/clock.h"

#define SELECT_CELLS                                                                                  \
    "SELECT cells.id, build, axes, allow_failure, cells.state, cells.started_at, cells.finished_at, " \
    "outcome FROM cells "
#define CELL_IS_VISIBLE                                                        \
    "JOIN builds ON builds.id = build JOIN projects ON projects.id = project " \
    "WHERE (public OR ? IN (-1, project)) AND cells.id = ?"
#define CELL_FILTERS(of_build)                                                                  \
    "CROSS JOIN builds ON builds.id = build CROSS JOIN projects ON projects.id = project "      \
    "WHERE (public OR ?1 IN (-1, project)) AND ?2 IN (0, project) AND " IS_CELL "AND " of_build \
    " AND (?4 IS NULL OR cells.state = ?4) AND " AXES_MATCH(                                    \
        "?5") "AND cells.id < ?6 ORDER BY cells.id DESC LIMIT ?7 + 1"

static gpointer read_cell(sqlite3_stmt *row)
{
    g_autoptr(json_t) axes = column_json(row, 2);
    g_autoptr(json_t) outcome = column_json(row, 7);
    Cell *cell = g_new(Cell, 1);
    *cell = (Cell){
        .id = sqlite3_column_int64(row, 0),
        .build = sqlite3_column_int64(row, 1),
        .axes = axes_from_json(axes),
        .allow_failure = sqlite3_column_int(row, 3),
        .started_at = sqlite3_column_int64(row, 5),
        .finished_at = sqlite3_column_int64(row, 6),
    };
    outcome_from_json(&cell->outcome, outcome);
    cell->outcome.state = column_name(row, 4, CELL_STATE_NAMES);
    return cell;
}

GPtrArray *cells_read(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_CELLS "WHERE " IS_CELL_OF("?1") "ORDER BY id", "i", build);
    return sql_all(transaction, rows, read_cell, (GDestroyNotify)cell_free);
}

static gpointer read_result(sqlite3_stmt *row)
{
    g_autoptr(json_t) json = column_json(row, 1);
    g_autoptr(Axes) axes = axes_from_json(json);
    CellResult *result = g_new(CellResult, 1);
    *result = (CellResult){
        .build = sqlite3_column_int64(row, 0),
        .axes_key = axes_key(axes),
        .state = column_name(row, 2, CELL_STATE_NAMES),
        .allow_failure = sqlite3_column_int(row, 3),
        .last_step_passed = sqlite3_column_int(row, 4),
    };
    return result;
}

GPtrArray *cells_list_results(Transaction *transaction, gint64 project, const char *commit, gint64 first,
                              gint64 before)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT build, axes, cells.state, allow_failure, outcome ->> '$.steps[#-1].state' = 'passed' "
        "FROM builds INDEXED BY builds_of_commit CROSS JOIN cells ON build = builds.id "
        "WHERE project = ?1 AND commit_hash = ?2 AND builds.id >= ?3 AND builds.id < ?4 "
        "AND (builds.id = ?3 OR kind = 'rerun') AND " IS_CELL "ORDER BY builds.id",
        "itii", project, commit, first, before);
    return sql_all(transaction, rows, read_result, (GDestroyNotify)cell_result_free);
}

GPtrArray *store_list_cells(Store *store, const CellFilter *filter, Visibility visibility, const Page *page,
                            GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction,
                                   filter->build ? SELECT_CELLS CELL_FILTERS("build = ?3")
                                                 : SELECT_CELLS CELL_FILTERS("?3 = 0"),
                                   "iiitjid", visibility, filter->project, filter->build, filter->state,
                                   json_incref((json_t *)filter->axes), page->before, page->limit);
    g_autoptr(GPtrArray) cells = sql_all(transaction, rows, read_cell, (GDestroyNotify)cell_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&cells) : NULL;
}

static Cell *find(Store *store, const char *statement, gint64 id, Visibility visibility, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction, statement, "ii", visibility, id);
    g_autoptr(Cell) cell = sql_one(transaction, rows, read_cell, "cell");
    return transaction_finish(transaction, error) ? g_steal_pointer(&cell) : NULL;
}

Cell *store_find_cell(Store *store, gint64 id, Visibility visibility, GError **error)
{
    return find(store, SELECT_CELLS CELL_IS_VISIBLE " AND " IS_CELL, id, visibility, error);
}

Cell *store_find_log_owner(Store *store, gint64 id, Visibility visibility, GError **error)
{
    return find(store, SELECT_CELLS CELL_IS_VISIBLE, id, visibility, error);
}

Cell *cells_find(Transaction *transaction, gint64 id)
{
    sqlite3_stmt *row = sql_query(transaction, SELECT_CELLS "WHERE cells.id = ?", "i", id);
    return sql_next(transaction, row) ? read_cell(row) : NULL;
}

Cell *cells_find_publish_job(Transaction *transaction, gint64 id)
{
    return sql_one(transaction, sql_query(transaction, SELECT_CELLS "WHERE id = ?", "i", id), read_cell,
                   "job");
}

int store_find_cell_state(Store *store, gint64 id, Visibility visibility)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT cells.state FROM cells " CELL_IS_VISIBLE, "ii", visibility, id);
    return sql_next(transaction, row) ? column_name(row, 0, CELL_STATE_NAMES) : -1;
}

void cells_save_failures(Transaction *transaction, const Cell *cell)
{
    sql_run(transaction, "UPDATE cells SET outcome = ? WHERE id = ?", "ji", outcome_to_json(&cell->outcome),
            cell->id);
    manifests_set_signature(transaction, cell->id, outcome_root_cause(&cell->outcome)->signature);
}

void cells_insert(Transaction *transaction, gint64 build, const Cell *cell)
{
    sql_run(transaction,
            "INSERT INTO cells (build, axes, allow_failure, state, outcome) VALUES (?, ?, ?, ?, ?)", "ijdtj",
            build, axes_to_json(cell->axes), cell->allow_failure, CELL_STATE_NAMES[cell->outcome.state],
            outcome_to_json(&cell->outcome));
}

void cells_requeue_running(Transaction *transaction, gint64 build)
{
    sql_run(transaction,
            "UPDATE cells SET state = 'queued', started_at = NULL WHERE build = ? AND state = 'running'", "i",
            build);
}

void cells_end_unfinished(Transaction *transaction, gint64 build, CellState state, const char *reason)
{
    sql_run(transaction,
            "UPDATE cells SET state = ?, outcome = json_set(outcome, '$.reason', ?) "
            "WHERE build = ? AND state IN ('queued', 'running')",
            "tti", CELL_STATE_NAMES[state], reason, build);
}

int store_start_cell(Store *store, gint64 cell, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    sql_run(transaction,
            "UPDATE cells SET state = 'running', started_at = coalesce(started_at, ?), "
            "attempts = attempts + 1 WHERE id = ?",
            "ii", clock_now(), cell);
    gint64 attempt =
        sql_number(transaction, sql_query(transaction, "SELECT attempts FROM cells WHERE id = ?", "i", cell));
    return transaction_finish(transaction, error) ? (int)attempt : 0;
}

gboolean store_set_cell_reason(Store *store, gint64 cell, const char *reason, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    sql_run(transaction,
            "UPDATE cells SET outcome = json_set(outcome, '$.reason', ?) WHERE id = ? AND state = 'running'",
            "ti", reason, cell);
    return transaction_finish(transaction, error);
}

/* The whole of a benchmark run has tables of its own. */
static json_t *encode_finished(const Outcome *outcome)
{
    Outcome without = *outcome;
    without.benchmarks = NULL;
    json_t *json = outcome_to_json(&without);
    if (outcome->benchmarks)
        json_object_set_new(json, "benchmarks", benchmark_run_to_summary_json(outcome->benchmarks));
    return json;
}

gboolean store_finish_cell(Store *store, gint64 cell, const Outcome *outcome, const Manifest *manifest,
                           const KernelList *kernels, GError **error)
{
    g_autoptr(EncodedKernels) encoded = kernels_encode(kernels);
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    sql_run(transaction, "UPDATE cells SET state = ?, outcome = ?, finished_at = ? WHERE id = ?", "tjii",
            CELL_STATE_NAMES[outcome->state], encode_finished(outcome), clock_now(), cell);
    if (manifest)
        manifests_save(transaction, cell, manifest);
    kernels_save(transaction, cell, encoded);
    benchmarks_save(transaction, cell, outcome->benchmarks);
    return transaction_finish(transaction, error);
}
