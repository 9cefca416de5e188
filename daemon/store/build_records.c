#include "daemon/store/build_records.h"

#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"

#define SELECT_RECORDS "SELECT build, hash, ref, head, rerun, whole, result_summary FROM build_records WHERE "

void build_records_insert(Transaction *transaction, gint64 project, const BuildRecord *record)
{
    sql_run(transaction,
            "INSERT INTO build_records (build, project, hash, ref, head, rerun, whole) VALUES (?, ?, ?, ?, "
            "?, ?, ?)",
            "iitttdd", record->build, project, record->commit, record->ref, record->head, record->rerun,
            record->whole);
}

void build_records_set_results(Transaction *transaction, gint64 build, gint64 summary, int triage_version)
{
    sql_run(transaction, "UPDATE build_records SET result_summary = ?, triage = ? WHERE build = ?", "ndi",
            summary, triage_version, build);
}

gboolean build_records_clear_ref(Transaction *transaction, gint64 project, const char *ref)
{
    return sql_run(transaction, "UPDATE build_records SET ref = NULL WHERE project = ? AND ref = ?", "it",
                   project, ref) > 0;
}

static gpointer read_record(sqlite3_stmt *row)
{
    BuildRecord *record = g_new(BuildRecord, 1);
    *record = (BuildRecord){
        .build = sqlite3_column_int64(row, 0),
        .commit = column_text(row, 1),
        .ref = column_text(row, 2),
        .head = column_text(row, 3),
        .rerun = sqlite3_column_int(row, 4),
        .whole = sqlite3_column_int(row, 5),
        .result_summary_id = sqlite3_column_int64(row, 6),
    };
    return record;
}

static GPtrArray *read_records(Transaction *transaction, sqlite3_stmt *rows)
{
    return sql_all(transaction, rows, read_record, (GDestroyNotify)build_record_free);
}

BuildRecord *build_records_find(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *row = sql_query(transaction, SELECT_RECORDS "build = ?", "i", build);
    return sql_next(transaction, row) ? read_record(row) : NULL;
}

BuildRecord *build_records_find_latest(Transaction *transaction, gint64 project, const char *ref)
{
    sqlite3_stmt *row = sql_query(
        transaction, SELECT_RECORDS "project = ? AND ref = ? AND NOT rerun ORDER BY build DESC LIMIT 1", "it",
        project, ref);
    return sql_next(transaction, row) ? read_record(row) : NULL;
}

GPtrArray *build_records_list_of_commit(Transaction *transaction, gint64 project, const char *commit)
{
    sqlite3_stmt *rows = sql_query(
        transaction, SELECT_RECORDS "project = ? AND hash = ? AND result_summary IS NOT NULL ORDER BY build",
        "it", project, commit);
    return read_records(transaction, rows);
}

GPtrArray *build_records_list_since(Transaction *transaction, gint64 project, const char *ref, gint64 build)
{
    sqlite3_stmt *rows = sql_query(
        transaction, SELECT_RECORDS "project = ? AND ref = ? AND build >= ? AND result_summary IS NOT NULL",
        "iti", project, ref, build);
    return read_records(transaction, rows);
}

GPtrArray *build_records_list_latest(Transaction *transaction, gint64 project, const char *ref, int limit)
{
    sqlite3_stmt *rows =
        sql_query(transaction,
                  SELECT_RECORDS "project = ? AND ref = ? AND result_summary IS NOT NULL AND NOT rerun "
                                 "ORDER BY build DESC LIMIT ?",
                  "itd", project, ref, limit);
    return read_records(transaction, rows);
}

gboolean build_records_has_verdict_before(Transaction *transaction, gint64 project, const char *ref,
                                          gint64 build)
{
    sqlite3_stmt *row = sql_query(transaction,
                                  "SELECT 1 FROM build_records WHERE project = ? AND ref = ? AND build < ? "
                                  "AND result_summary IS NOT NULL",
                                  "iti", project, ref, build);
    return sql_next(transaction, row);
}

char *build_records_find_ref(Transaction *transaction, gint64 project, const char *name)
{
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT ref FROM build_records WHERE project = ?1 AND ref IN (?2, 'refs/heads/' || ?2, "
                  "'refs/tags/' || ?2) AND result_summary IS NOT NULL ORDER BY ref",
                  "it", project, name);
    return sql_text(transaction, row);
}

char *build_records_find_branch(Transaction *transaction, gint64 build, gint64 *bisect)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT (SELECT substr(ref, 12) FROM build_records WHERE build = ?1 AND ref GLOB 'refs/heads/*'), "
        "(SELECT bisect FROM probes WHERE build = ?1)",
        "i", build);
    gboolean found = sql_next(transaction, row);
    *bisect = found ? sqlite3_column_int64(row, 1) : 0;
    return found ? column_text(row, 0) : NULL;
}

char *build_records_find_latest_recipe(Transaction *transaction, gint64 project, const char *ref)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT recipe FROM build_records JOIN builds ON id = build WHERE build_records.project = ? "
        "AND build_records.ref = ? ORDER BY build DESC",
        "it", project, ref);
    return sql_text(transaction, row);
}

GPtrArray *build_records_list_branches_with_failures(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT DISTINCT ref FROM build_records JOIN sightings USING (build) "
                                   "WHERE build_records.project = ? AND ref GLOB 'refs/heads/*'",
                                   "i", project);
    return sql_all(transaction, rows, row_text, g_free);
}

FailedBuild build_records_find_next_failed(Transaction *transaction, gint64 project, gint64 after,
                                           int triage_version)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT id, build_records.project, recipe FROM build_records JOIN builds ON id = build "
        "WHERE " IS_KEPT(
            "builds.project") "AND build > ?1 AND ?2 IN (0, build_records.project) AND triage != ?3 "
                              "AND EXISTS (SELECT 1 FROM cells WHERE build = builds.id "
                              "AND state IN ('failed', 'error')) ORDER BY build",
        "iid", after, project, triage_version);
    if (!sql_next(transaction, row))
        return (FailedBuild){0};
    return (FailedBuild){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), column_text(row, 2)};
}

void build_records_set_triage_version(Transaction *transaction, gint64 build, int triage_version)
{
    sql_run(transaction, "UPDATE build_records SET triage = ? WHERE build = ?", "di", triage_version, build);
}
