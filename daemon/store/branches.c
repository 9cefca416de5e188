#include "daemon/store/branches.h"

#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"

/* Gives `refs`, the branches of the project ?1. It seeks to each next branch in the index, so that it does
 * not scan all the branches' builds. */
#define WITH_BRANCH_REFS                                                                                    \
    "WITH RECURSIVE refs (name) AS (VALUES ('refs/heads/') UNION ALL SELECT (SELECT min(ref) FROM "         \
    "build_records WHERE project = ?1 AND ref > name AND ref < 'refs/heads0') FROM refs WHERE name IS NOT " \
    "NULL) "

static void branch_free(Branch *branch)
{
    g_free(branch->name);
    g_free(branch->commit);
    g_free(branch);
}

static gpointer read_branch(sqlite3_stmt *row)
{
    Branch *branch = g_new(Branch, 1);
    *branch = (Branch){
        .id = sqlite3_column_int64(row, 3),
        .name = column_text(row, 0),
        .is_default = sqlite3_column_int(row, 1),
        .open_regressions = sqlite3_column_int(row, 2),
        .build = sqlite3_column_int64(row, 3),
        .commit = column_text(row, 4),
        .state = column_name(row, 5, BUILD_STATE_NAMES),
        .finished_at = sqlite3_column_int64(row, 6),
    };
    return branch;
}

GPtrArray *branches_list(Transaction *transaction, gint64 project, const char *default_ref, const Page *page)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        WITH_BRANCH_REFS
        ", "
        "latest AS (SELECT build, ref, head FROM refs CROSS JOIN build_records ON build = (SELECT max(build) "
        " FROM build_records WHERE project = ?1 AND ref = name AND triage IS NOT NULL AND NOT rerun)) "
        "SELECT substr(build_records.ref, 12), build_records.ref = ?2, (SELECT count(*) FROM regressions "
        "INDEXED BY regressions_open WHERE project = ?1 AND branch = substr(build_records.ref, 12) "
        "AND state = 'open' AND kind = 'failure'), id, hash, state, "
        "finished_at FROM builds JOIN build_records ON build = id WHERE id IN "
        "(SELECT coalesce((SELECT max(build) FROM build_records INDEXED BY build_records_of_commit WHERE "
        "project = ?1 AND ref = latest.ref AND hash = latest.head AND triage IS NOT NULL AND NOT rerun), "
        "latest.build) FROM latest) AND id < ?3 ORDER BY id DESC LIMIT ?4 + 1",
        "itid", project, default_ref, page->before, page->limit);
    return sql_all(transaction, rows, read_branch, (GDestroyNotify)branch_free);
}

static void trend_point_free(TrendPoint *point)
{
    g_free(point->commit);
    g_free(point->subject);
    g_free(point);
}

static gpointer read_trend_point(sqlite3_stmt *row)
{
    TrendPoint *point = g_new(TrendPoint, 1);
    *point = (TrendPoint){
        .build = sqlite3_column_int64(row, 0),
        .commit = column_text(row, 1),
        .subject = column_text(row, 2),
        .state = column_name(row, 3, BUILD_STATE_NAMES),
        .finished_at = sqlite3_column_int64(row, 4),
        .cells = sqlite3_column_int(row, 5),
        .build_ms = sqlite3_column_int64(row, 6),
        .peak_memory = sqlite3_column_int64(row, 7),
    };
    return point;
}

GPtrArray *branches_list_trend(Transaction *transaction, gint64 project, const char *ref, const json_t *axes,
                               const Page *page)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT builds.id, hash, source ->> 'subject', builds.state, builds.finished_at, count(cells.id), "
        "coalesce(avg((SELECT value ->> 'duration_ms' FROM json_each(outcome, '$.steps') "
        " WHERE value ->> 'name' = 'build')), -1), coalesce(max(outcome ->> 'peak_memory'), -1) "
        "FROM (SELECT build, hash FROM build_records WHERE project = ?1 AND ref IN (?2, 'refs/heads/' || ?2) "
        " AND result_summary IS NOT NULL AND NOT rerun AND build < ?3 ORDER BY build DESC LIMIT ?4 + 1) "
        "latest JOIN builds ON builds.id = latest.build LEFT JOIN cells ON cells.build = builds.id "
        "AND cells.state = 'passed' AND " IS_CELL
        "AND " AXES_MATCH("?5") "GROUP BY builds.id ORDER BY builds.id DESC",
        "itidj", project, ref, page->before, page->limit, json_incref((json_t *)axes));
    return sql_all(transaction, rows, read_trend_point, (GDestroyNotify)trend_point_free);
}

void branches_visit_finished_builds(Transaction *transaction, gint64 project, const char *ref,
                                    FinishedBuildVisitor *visit, gpointer context)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT id, event IS NOT NULL, rerun_of IS NOT NULL, requested_cells IS NOT NULL, "
        "commit_hash, builds.ref, source ->> 'ref', build IS NOT NULL, build_records.ref, head, "
        "CASE WHEN build IS NULL THEN EXISTS (SELECT 1 FROM build_records WHERE project = ?1 AND ref = ?2 "
        " AND hash = source ->> 'commit' AND result_summary IS NOT NULL) END "
        "FROM builds INDEXED BY builds_of_ref LEFT JOIN build_records ON build = id WHERE builds.project = "
        "?1 AND state IN ('passed', 'failed', 'error') AND ref_name = " REF_NAME("?2") "ORDER BY id DESC",
        "it", project, ref);
    while (sql_next(transaction, rows)) {
        FinishedBuild build = {
            .id = sqlite3_column_int64(rows, 0),
            .from_event = sqlite3_column_int(rows, 1),
            .rerun = sqlite3_column_int(rows, 2),
            .chosen_cells = sqlite3_column_int(rows, 3),
            .commit = column_peek(rows, 4),
            .requested_ref = column_peek(rows, 5),
            .source_ref = column_peek(rows, 6),
            .in_history = sqlite3_column_int(rows, 7),
            .ref = column_peek(rows, 8),
            .head = column_peek(rows, 9),
            .commit_has_verdict = sqlite3_column_int(rows, 10),
        };
        if (!visit(&build, context))
            return;
    }
}

gboolean branches_has_build(Transaction *transaction, gint64 project, const char *ref)
{
    return sql_next(transaction,
                    sql_query(transaction, "SELECT 1 FROM build_records WHERE project = ? AND ref = ?", "it",
                              project, ref));
}

char *branches_find_built_without_ref(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT build_records.ref FROM builds INDEXED BY builds_of_no_ref CROSS "
                                   "JOIN build_records ON build = id WHERE builds.project = ? AND builds.ref "
                                   "IS NULL AND build_records.ref GLOB 'refs/heads/*' ORDER BY id DESC",
                                   "i", project);
    return sql_text(transaction, rows);
}

char *branches_find_first_built(Transaction *transaction, gint64 project)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        WITH_BRANCH_REFS "SELECT name FROM refs WHERE name > 'refs/heads/' "
                         "ORDER BY (SELECT min(build) FROM build_records WHERE project = ?1 AND ref = name)",
        "i", project);
    return sql_text(transaction, rows);
}
