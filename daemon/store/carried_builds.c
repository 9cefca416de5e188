#include "daemon/store/carried_builds.h"

#include "daemon/store/builds.h"
#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "runners/system/clock.h"

#define SELECT_CANDIDATES(index)                                                                           \
    "SELECT id, paths_hash, head, background OR event IS 'schedule', builds.state = 'failed' AND "         \
    "EXISTS (SELECT 1 FROM cells WHERE cells.build = builds.id AND NOT allow_failure AND (cells.state IN " \
    "('error', 'cancelled') OR cells.state = 'failed' AND log_expired)) FROM builds INDEXED BY " index " " \
    "LEFT JOIN build_records ON build = id WHERE builds.project = ?1 AND carried_from IS NULL AND "

static GPtrArray *read_candidates(Transaction *transaction, sqlite3_stmt *rows)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func((GDestroyNotify)carry_candidate_free);
    for (BuildSummary *build; sql_next(transaction, rows) &&
                              (build = builds_find_summary(transaction, sqlite3_column_int64(rows, 0)));) {
        CarryCandidate *candidate = g_new(CarryCandidate, 1);
        *candidate = (CarryCandidate){
            .build = build,
            .hash = column_text(rows, 1),
            .head = column_text(rows, 2),
            .background = sqlite3_column_int(rows, 3),
            .has_gaps = sqlite3_column_int(rows, 4),
        };
        g_ptr_array_add(candidates, candidate);
    }
    return candidates;
}

GPtrArray *carried_builds_list_candidates(Transaction *transaction, gint64 project, const char *ref,
                                          gint64 before)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        SELECT_CANDIDATES("builds_of_ref") "ref_name = " REF_NAME(
            "?2") "AND id < ?3 AND requested_cells IS NULL AND ?2 = iif(build IS NULL, "
                  "coalesce(source ->> 'ref', builds.ref), build_records.ref) ORDER BY id DESC LIMIT ?4",
        "itid", project, ref, before, CARRY_MAX_CANDIDATES);
    return read_candidates(transaction, rows);
}

GPtrArray *carried_builds_list_candidates_of_commit(Transaction *transaction, gint64 project,
                                                    const char *commit)
{
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_CANDIDATES("builds_of_commit") "commit_hash = ?2 ORDER BY id DESC",
                  "it", project, commit);
    return read_candidates(transaction, rows);
}

gboolean carried_builds_has_hash(Transaction *transaction, gint64 project)
{
    return sql_next(transaction, sql_query(transaction,
                                           "SELECT 1 FROM builds INDEXED BY builds_with_paths "
                                           "WHERE project = ? AND paths_hash IS NOT NULL",
                                           "i", project));
}

void carried_builds_set_hash(Transaction *transaction, gint64 build, const char *hash)
{
    sql_run(transaction, "UPDATE builds SET paths_hash = ? WHERE id = ? AND recipe IS NULL", "ti", hash,
            build);
}

gboolean store_save_paths_hash(Store *store, gint64 build, const char *hash, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    carried_builds_set_hash(transaction, build, hash);
    return transaction_finish(transaction, error);
}

void carried_builds_set_progress(Transaction *transaction, gint64 build, const char *tier, const char *reason)
{
    /* Naming `state` makes an event. */
    sql_run(transaction,
            "UPDATE builds SET tier = ?1, reason = ?2, state = state "
            "WHERE id = ?3 AND (tier IS NOT ?1 OR reason IS NOT ?2)",
            "tti", tier, reason, build);
}

void carried_builds_set_source(Transaction *transaction, gint64 build, const BuildSummary *source,
                               const char *reason)
{
    sql_run(transaction,
            "UPDATE builds SET carried_from = ?, state = ?, reason = ?, "
            "finished_at = coalesce(finished_at, ?) WHERE id = ?",
            "ittii", source->id, BUILD_STATE_NAMES[source->state], reason, clock_now(), build);
}

GArray *carried_builds_list(Transaction *transaction, gint64 source)
{
    return sql_ids(transaction,
                   sql_query(transaction, "SELECT id FROM builds WHERE carried_from = ?", "i", source));
}

gint64 carried_builds_resolve(Transaction *transaction, gint64 build)
{
    gint64 source = sql_number(
        transaction, sql_query(transaction, "SELECT carried_from FROM builds WHERE id = ?", "i", build));
    return source ? source : build;
}

gint64 carried_builds_find_from_base(Transaction *transaction, gint64 project, const char *ref)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT origin.id FROM (SELECT build FROM build_records WHERE project = ?1 AND ref = ?2 AND "
        "(result_summary IS NOT NULL OR (SELECT carried_from FROM builds WHERE id = build)) AND NOT rerun "
        "ORDER BY build DESC LIMIT 1) latest JOIN builds ON builds.id = latest.build "
        "JOIN builds origin ON origin.id = builds.carried_from WHERE origin.source ->> 'ref' IS NOT ?2",
        "it", project, ref);
    return sql_number(transaction, row);
}
