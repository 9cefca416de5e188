#include "daemon/store/build_queue.h"

#include "daemon/service/history_update.h"
#include "daemon/store/rows.h"
#include "matrix/model/each.h"
#include "runners/system/clock.h"

#define MAX_PENDING_BUILDS 10000

gint64 build_queue_add(Transaction *transaction, gint64 project, const BuildRequest *request)
{
    gboolean held = build_request_needs_approval(request);
    sql_run(
        transaction,
        "INSERT INTO builds (project, state, reason, created_at, kind, event, rerun_of, ref, "
        "requested_commit, base_branch, head_branch, tier, requested_cells, from_fork, approved_by, "
        "background, selector, requested_recipe, recipe_name, requested_lock, subdirectory, working_tree) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        "ittittntttttjdtdjttttd", project, BUILD_STATE_NAMES[held ? BUILD_AWAITING_APPROVAL : BUILD_QUEUED],
        held ? "it comes from a fork, and runs once someone approves this commit" : NULL, clock_now(),
        REQUEST_KIND_NAMES[request->kind], build_request_event_name(request), request->rerun_of, request->ref,
        request->commit, request->base, request->head, request->tier,
        request->cells ? encode_list(request->cells, (Encoder)axes_to_json) : NULL, request->from_fork,
        request->approved_by, request->background, request->only ? selector_to_json(request->only) : NULL,
        request->recipe, request->recipe_name, request->lock, request->subdirectory, request->working_tree);
    return sql_inserted_id(transaction);
}

gboolean build_queue_is_full(Transaction *transaction)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT count(*) FROM builds WHERE state IN ('queued', 'running')", "");
    return sql_number(transaction, row) >= MAX_PENDING_BUILDS;
}

static gint64 finish_queueing(Transaction *transaction, gint64 project, const BuildRequest *build_request,
                              GError **error)
{
    if (build_queue_is_full(transaction))
        transaction_fail(transaction, HEDDLE_ERROR_UNAVAILABLE,
                         "the queue is at its limit of %d builds; try later, or cancel some",
                         MAX_PENDING_BUILDS);
    gint64 id = build_queue_add(transaction, project, build_request);
    return transaction_finish(transaction, error) ? id : 0;
}

gint64 store_queue_build(Store *store, gint64 project, const BuildRequest *build_request, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    return finish_queueing(transaction, project, build_request, error);
}

gint64 store_rerun_build(Store *store, gint64 build, GPtrArray *cells, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT project, tier, "
                  "iif(source IS NULL OR requested_commit IS NOT NULL, ref, source ->> 'ref') AS ref, "
                  "coalesce(source ->> 'commit', requested_commit) AS 'commit', "
                  "base_branch AS base, event AS event, "
                  "from_fork AS 'from_fork:bool', "
                  "approved_by IS NULL AND rerun_of IS NULL AS 'unapproved:bool' "
                  "FROM builds WHERE id = ?",
                  "i", build);
    g_autoptr(json_t) first = sql_one(transaction, row, row_to_json, "build");
    g_autoptr(BuildRequest) build_request = g_new(BuildRequest, 1);
    *build_request = (BuildRequest){
        .ref = decode_text(first, "ref"),
        .commit = decode_text(first, "commit"),
        .base = decode_text(first, "base"),
        .tier = decode_text(first, "tier"),
        .cells = cells->len ? g_ptr_array_ref(cells) : NULL,
        .rerun_of = build,
        .kind = REQUEST_RERUN,
        .event = decode_name(FORGE_EVENT_KIND_NAMES, peek_text(first, "event"), FORGE_EVENT_OTHER),
        .from_fork = decode_boolean(first, "from_fork"),
    };
    if (build_request->from_fork && decode_boolean(first, "unapproved"))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "its commit is a fork's and was never approved; approve the build, or if that has "
                         "ended, replay its delivery");
    return finish_queueing(transaction, decode_integer(first, "project"), build_request, error);
}

static gpointer read_build_request(sqlite3_stmt *row)
{
    g_autoptr(json_t) holder = json_pack("{so*}", "cells", column_json(row, 8));
    g_autoptr(json_t) only = column_json(row, 12);
    BuildRequest *request = g_new(BuildRequest, 1);
    *request = (BuildRequest){
        .kind = column_name(row, 0, REQUEST_KIND_NAMES),
        .event = column_name(row, 1, FORGE_EVENT_KIND_NAMES),
        .rerun_of = sqlite3_column_int64(row, 2),
        .ref = column_text(row, 3),
        .commit = column_text(row, 4),
        .base = column_text(row, 5),
        .head = column_text(row, 6),
        .tier = column_text(row, 7),
        .cells = column_peek(row, 8)
                     ? decode_list(holder, "cells", (Decoder)axes_from_json, (GDestroyNotify)axes_free)
                     : NULL,
        .from_fork = sqlite3_column_int(row, 9),
        .approved_by = column_text(row, 10),
        .background = sqlite3_column_int(row, 11),
        .only = selector_from_json(only),
        .recipe = column_text(row, 13),
        .recipe_name = column_text(row, 14),
        .lock = column_text(row, 15),
        .subdirectory = column_text(row, 16),
        .working_tree = sqlite3_column_int(row, 17),
    };
    return request;
}

BuildRequest *store_find_build_request(Store *store, gint64 build, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT kind, event, rerun_of, coalesce(commit_hash, ref), requested_commit, base_branch, "
        "head_branch, "
        "tier, coalesce(nullif((SELECT json_group_array(json(axes)) FROM (SELECT axes FROM cells "
        "WHERE build = ?1 ORDER BY id)), '[]'), requested_cells), from_fork, approved_by, background, "
        "selector, "
        "coalesce(recipe, requested_recipe), recipe_name, requested_lock, subdirectory, working_tree "
        "FROM builds WHERE id = ?1",
        "i", build);
    g_autoptr(BuildRequest) build_request = sql_one(transaction, rows, read_build_request, "build");
    return transaction_finish(transaction, error) ? g_steal_pointer(&build_request) : NULL;
}

gboolean store_approve_build(Store *store, gint64 build, const char *approver, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (sql_run(transaction,
                "UPDATE builds SET state = 'queued', reason = NULL, "
                "approved_by = ? "
                "WHERE id = ? AND state = 'awaiting-approval'",
                "ti", approver, build))
        return transaction_finish(transaction, error);
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT coalesce(cancel_reason, 'its state is ' || state) FROM builds WHERE id = ?", "i",
        build);
    g_autofree char *why = sql_one(transaction, row, row_text, "build");
    transaction_fail(transaction, HEDDLE_ERROR_CONFLICT, "build %" G_GINT64_FORMAT " awaits no approval: %s",
                     build, why ? why : "");
    return transaction_finish(transaction, error);
}

gboolean build_queue_cancel(Transaction *transaction, gint64 build, const char *reason)
{
    /* The scheduler never sees a build that awaits approval, so such a build is ended here. */
    return sql_run(transaction,
                   "UPDATE builds SET state = 'cancelled', reason = ?1, cancel_reason = ?1, finished_at = ?3 "
                   "WHERE id = ?2 AND state = 'awaiting-approval'",
                   "tii", reason, build, clock_now()) ||
           sql_run(transaction, "UPDATE builds SET cancel_reason = ? WHERE id = ? AND finished_at IS NULL",
                   "ti", reason, build);
}

gboolean store_cancel_build(Store *store, gint64 build, const char *reason, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (!build_queue_cancel(transaction, build, reason))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "build %" G_GINT64_FORMAT " has finished already", build);
    return transaction_finish(transaction, error);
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

gboolean store_start_build(Store *store, gint64 build, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    sql_run(transaction,
            "UPDATE builds SET state = 'running', started_at = coalesce(started_at, ?) WHERE id = ?", "ii",
            clock_now(), build);
    sql_run(transaction,
            "UPDATE cells SET state = 'queued', started_at = NULL WHERE build = ? AND state = 'running'", "i",
            build);
    return transaction_finish(transaction, error);
}

gboolean store_choose_tier(Store *store, gint64 build, const char *tier, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    sql_run(transaction, "UPDATE builds SET tier = ? WHERE id = ? AND tier IS NULL", "ti", tier, build);
    return transaction_finish(transaction, error);
}

gboolean store_plan_build(Store *store, gint64 build, const Source *source, const char *ancestry,
                          const char *ref_ancestry, const char *recipe, const GPtrArray *cells,
                          GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    if (sql_run(transaction, "UPDATE builds SET source = ?, recipe = ? WHERE id = ? AND recipe IS NULL",
                "jti", source_to_json(source), recipe, build)) {
        history_update_add_build(transaction, build, ancestry, ref_ancestry);
        EACH (const Cell, cell, cells)
            sql_run(transaction,
                    "INSERT INTO cells (build, axes, allow_failure, state, outcome) VALUES (?, ?, ?, ?, ?)",
                    "ijdtj", build, axes_to_json(cell->axes), cell->allow_failure,
                    CELL_STATE_NAMES[cell->outcome.state], outcome_to_json(&cell->outcome));
    }
    return transaction_finish(transaction, error);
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

gboolean store_finish_cell(Store *store, gint64 cell, const Outcome *outcome, const json_t *manifest,
                           GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    sql_run(transaction, "UPDATE cells SET state = ?, outcome = ?, finished_at = ? WHERE id = ?", "tjii",
            CELL_STATE_NAMES[outcome->state], outcome_to_json(outcome), clock_now(), cell);
    if (manifest)
        sql_run(transaction, "REPLACE INTO manifests (cell, manifest) VALUES (?, ?)", "ij", cell,
                json_incref((json_t *)manifest));
    return transaction_finish(transaction, error);
}

gboolean store_finish_build(Store *store, const Build *build, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction,
            "UPDATE cells SET state = ?, outcome = json_set(outcome, '$.reason', ?) "
            "WHERE build = ? AND state IN ('queued', 'running')",
            "tti", CELL_STATE_NAMES[build->state == BUILD_CANCELLED ? CELL_CANCELLED : CELL_ERROR],
            build->reason, build->id);
    sql_run(transaction,
            "UPDATE builds SET state = ?, reason = ?, source = ?, causes = ?, finished_at = ? WHERE id = ?",
            "ttjjii", BUILD_STATE_NAMES[build->state], build->reason,
            build->source ? source_to_json(build->source) : NULL,
            encode_list(build->causes, (Encoder)cause_to_json), clock_now(), build->id);
    history_update_finish_build(transaction, build->id);
    return transaction_finish(transaction, error);
}
