#include "daemon/store/build_queue.h"

#include "daemon/store/rows.h"
#include "runners/system/clock.h"

gint64 build_queue_add(Transaction *transaction, gint64 project, const BuildRequest *request)
{
    gboolean held = build_request_needs_approval(request);
    sql_run(transaction,
            "INSERT INTO builds (project, state, reason, created_at, kind, event, rerun_of, ref, "
            "requested_commit, base_branch, head_branch, tier, requested_cells, from_fork, approved_by, "
            "background, selector, requested_recipe, recipe_name, requested_lock, subdirectory, "
            "working_tree, requested_recipe_file) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "ittittntttttjdtdjttttdt", project,
            BUILD_STATE_NAMES[held ? BUILD_AWAITING_APPROVAL : BUILD_QUEUED],
            held ? "it comes from a fork, and runs once someone approves this commit" : NULL, clock_now(),
            REQUEST_KIND_NAMES[request->kind], build_request_event_name(request), request->rerun_of,
            request->ref, request->commit, request->base, request->head, request->tier,
            request->cells ? encode_list(request->cells, (Encoder)axes_to_json) : NULL, request->from_fork,
            request->approved_by, request->background, request->only ? selector_to_json(request->only) : NULL,
            request->recipe, request->recipe_name, request->lock, request->subdirectory,
            request->working_tree, request->recipe_file);
    return sql_inserted_id(transaction);
}

gint64 build_queue_length(Transaction *transaction)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT count(*) FROM builds WHERE state IN ('queued', 'running')", "");
    return sql_number(transaction, row);
}

gint64 build_queue_find_of_project(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT id FROM builds WHERE state IN ('queued', 'running') AND project = ?",
                  "i", project);
    return sql_number(transaction, row);
}

GArray *build_queue_list_cells(Transaction *transaction)
{
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT cells.id FROM builds JOIN cells ON build = builds.id "
                                   "WHERE builds.state IN ('queued', 'running')",
                                   "");
    return sql_ids(transaction, rows);
}

GArray *build_queue_list_projects(Transaction *transaction)
{
    sqlite3_stmt *rows =
        sql_query(transaction, "SELECT project FROM builds WHERE state IN ('queued', 'running')", "");
    return sql_ids(transaction, rows);
}

static void pending_free(PendingBuild *pending)
{
    g_free(pending->cancel_reason);
    g_free(pending);
}

static gpointer read_pending(sqlite3_stmt *row)
{
    PendingBuild *pending = g_new(PendingBuild, 1);
    *pending = (PendingBuild){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), column_text(row, 2),
                              sqlite3_column_int(row, 3)};
    return pending;
}

GPtrArray *store_list_pending(Store *store, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT id, project, cancel_reason, "
                                   "background OR event = 'schedule' "
                                   "FROM builds WHERE state IN ('queued', 'running') ORDER BY id",
                                   "");
    g_autoptr(GPtrArray) pending = sql_all(transaction, rows, read_pending, (GDestroyNotify)pending_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&pending) : NULL;
}

void build_queue_mark_approved(Transaction *transaction, gint64 build, const char *approver)
{
    sql_run(transaction, "UPDATE builds SET state = 'queued', reason = NULL, approved_by = ? WHERE id = ?",
            "ti", approver, build);
}

void build_queue_mark_cancelling(Transaction *transaction, gint64 build, const char *reason)
{
    sql_run(transaction, "UPDATE builds SET cancel_reason = ? WHERE id = ?", "ti", reason, build);
}

void build_queue_mark_cancelled(Transaction *transaction, gint64 build, const char *reason)
{
    sql_run(transaction,
            "UPDATE builds SET state = 'cancelled', reason = ?1, cancel_reason = ?1, finished_at = ?2 WHERE "
            "id = ?3",
            "tii", reason, clock_now(), build);
}

void build_queue_mark_running(Transaction *transaction, gint64 build)
{
    sql_run(transaction,
            "UPDATE builds SET state = 'running', reason = NULL, started_at = coalesce(started_at, ?), "
            "paths_hash = iif(recipe IS NULL, NULL, paths_hash) WHERE id = ?",
            "ii", clock_now(), build);
}

gboolean build_queue_mark_planned(Transaction *transaction, gint64 build, const Source *source,
                                  const char *recipe)
{
    return sql_run(transaction, "UPDATE builds SET source = ?, recipe = ? WHERE id = ? AND recipe IS NULL",
                   "jti", source_to_json(source), recipe, build) > 0;
}

void build_queue_mark_finished(Transaction *transaction, const Build *build, const GPtrArray *causes)
{
    sql_run(transaction,
            "UPDATE builds SET state = ?, reason = ?, source = ?, causes = ?, finished_at = ? WHERE id = ?",
            "ttjjii", BUILD_STATE_NAMES[build->state], build->reason,
            build->source ? source_to_json(build->source) : NULL, encode_list(causes, (Encoder)cause_to_json),
            clock_now(), build->id);
}

gboolean store_choose_tier(Store *store, gint64 build, const char *tier, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    sql_run(transaction, "UPDATE builds SET tier = ? WHERE id = ? AND tier IS NULL", "ti", tier, build);
    return transaction_finish(transaction, error);
}
