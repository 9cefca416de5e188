#include "daemon/service/branches.h"

#include "daemon/service/history.h"
#include "matrix/model/each.h"

/* Limits the search in a project whose tiers never build the whole matrix. */
#define MAX_BRANCH_STATUS_BUILDS 50
/* The same limit, but counting also the builds of the branch that this branch was cut from. */
#define MAX_BRANCH_STATUS_POINTS 500

GPtrArray *store_list_branches(Store *store, gint64 project, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *usual = history_default_branch(&history);
    /* The query seeks to each next branch in the index, so that it does not scan all the branches' builds. */
    sqlite3_stmt *rows = sql_query(
        transaction,
        "WITH RECURSIVE refs (name) AS (VALUES ('refs/heads/') UNION ALL SELECT (SELECT min(ref) FROM places "
        " WHERE project = ?1 AND ref > name AND ref < 'refs/heads0') FROM refs WHERE name IS NOT NULL), "
        "latest AS (SELECT build, ref, head FROM refs CROSS JOIN places ON build = (SELECT max(build) "
        " FROM places WHERE project = ?1 AND ref = name AND triage IS NOT NULL AND NOT rerun)) "
        "SELECT id, substr(places.ref, 12) AS name, hash AS 'commit', state, "
        "places.ref = ?2 AS 'default:bool', (SELECT count(*) FROM regressions WHERE project = ?1 "
        " AND branch = substr(places.ref, 12) AND state = 'open') AS open_regressions, "
        "finished_at AS 'finished_at:time' FROM builds JOIN places ON build = id WHERE id IN "
        "(SELECT coalesce((SELECT max(build) FROM places INDEXED BY places_of_commit WHERE project = ?1 "
        " AND ref = latest.ref AND hash = latest.head AND triage IS NOT NULL AND NOT rerun), latest.build) "
        " FROM latest) AND id < ?3 ORDER BY id DESC LIMIT ?4 + 1",
        "itid", project, usual, page->before, page->limit);
    return sql_finish_list(transaction, rows, error);
}

gboolean branch_remove(Transaction *transaction, gint64 project, const char *branch)
{
    sql_run(transaction, "DELETE FROM regressions WHERE project = ? AND branch = ?", "it", project, branch);
    return sql_run(transaction, "UPDATE places SET ref = NULL WHERE project = ? AND ref = 'refs/heads/' || ?",
                   "it", project, branch) > 0;
}

gboolean store_remove_branch(Store *store, gint64 project, const char *branch, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (!branch_remove(transaction, project, branch))
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND, "no branch of that name has been built");
    return transaction_finish(transaction, error);
}

/* Never returns NULL. If there is no such ref, the transaction fails. */
static char *find_ref(History *history, const char *name)
{
    g_autofree char *usual = name ? NULL : history_default_branch(history);
    sqlite3_stmt *row =
        sql_query(history->transaction,
                  "SELECT ref FROM places WHERE project = ?1 AND ref IN (?2, 'refs/heads/' || ?2, "
                  "'refs/tags/' || ?2) AND picture IS NOT NULL ORDER BY ref",
                  "it", history->project, name ? name : usual);
    char *ref =
        sql_one(history->transaction, row, row_text, "branch or tag with a build that gave a verdict");
    return ref ? ref : g_strdup("");
}

void branch_status_free(BranchStatus *branch_status)
{
    g_free(branch_status->ref);
    g_free(branch_status->commit);
    g_ptr_array_unref(branch_status->cells);
    g_hash_table_unref(branch_status->commits);
    g_free(branch_status);
}

/* The ref's own builds back to its last build of the whole matrix, newest first. */
static GPtrArray *since_whole_build(const Timeline *timeline)
{
    GPtrArray *records = g_ptr_array_new();
    for (guint i = timeline->entries->len; i-- > 0 && records->len < MAX_BRANCH_STATUS_BUILDS;) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (entry->own)
            g_ptr_array_add(records, entry->record);
        if (entry->own && entry->record->whole)
            break;
    }
    return records;
}

static gboolean reaches_whole_build(const Timeline *timeline, G_GNUC_UNUSED gconstpointer context)
{
    int own = 0;
    for (guint i = 0; i < timeline->entries->len; i++) {
        const TimelineEntry *entry = &g_array_index(timeline->entries, TimelineEntry, i);
        if (entry->own && (entry->record->whole || ++own == MAX_BRANCH_STATUS_BUILDS))
            return TRUE;
    }
    return timeline->entries->len >= MAX_BRANCH_STATUS_POINTS;
}

/* A build that ended before it was planned is not in the history, but it still keeps the branch from being
 * green. The exception is a manual build of a commit that has a verdict. A push that was delivered late does
 * not count if the branch's tip has a build. */
static gboolean last_build_gave_verdict(const History *history, const char *ref)
{
    sqlite3_stmt *rows = sql_query(
        history->transaction,
        "SELECT id, state != 'error', requested_cells IS NOT NULL, "
        "coalesce(hash, commit_hash) AS built, head "
        "FROM builds INDEXED BY builds_of_ref LEFT JOIN places ON build = id "
        "WHERE builds.project = ?1 AND ref_name = " REF_NAME(
            "?2") "AND state IN ('passed', 'failed', 'error') AND CASE "
                  "  WHEN build IS NOT NULL THEN places.ref = ?2 "
                  "  WHEN event IS NOT NULL THEN builds.ref = ?2 "
                  "AND rerun_of IS NULL "
                  "  ELSE source ->> 'ref' = ?2 AND NOT EXISTS (SELECT 1 FROM places "
                  "WHERE project = ?1 AND ref = ?2 "
                  "    AND hash = source ->> 'commit' AND picture IS NOT NULL) END ORDER BY id DESC",
        "it", history->project, ref);
    g_autofree char *head = NULL;
    gboolean newest_gave_one = FALSE;
    for (int i = 0; i < MAX_BRANCH_STATUS_BUILDS && sql_next(history->transaction, rows);) {
        if (sqlite3_column_int(rows, 2) &&
            !rerun_sets_status(history->transaction, sqlite3_column_int64(rows, 0)))
            continue;
        if (i++ == 0) {
            newest_gave_one = sqlite3_column_int(rows, 1);
            head = column_text(rows, 4);
        }
        if (!head || g_strcmp0(head, column_peek(rows, 3)) == 0)
            return sqlite3_column_int(rows, 1);
    }
    return newest_gave_one;
}

BranchStatus *store_find_branch_status(Store *store, gint64 project, const char *ref, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autoptr(BranchStatus) branch_status = g_new(BranchStatus, 1);
    *branch_status =
        (BranchStatus){.ref = find_ref(&history, ref),
                       .cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free),
                       .commits = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    g_autoptr(Timeline) timeline = history_timeline(&history, branch_status->ref, reaches_whole_build, NULL);
    g_autoptr(GPtrArray) records = since_whole_build(timeline);
    EACH (const BuildRecord, record, records) {
        g_hash_table_insert(branch_status->commits, g_memdup2(&record->build, sizeof(gint64)),
                            g_strdup(record->commit));
        if (!branch_status->commit) {
            branch_status->commit = g_strdup(record->commit);
            branch_status->build = record->build;
        }
    }
    g_autoptr(GPtrArray) cells = history_merge_cells(&history, records);
    branch_status->complete = last_build_gave_verdict(&history, branch_status->ref);
    EACH (const Cell, cell, cells) {
        CellState state = cell->allow_failure ? CELL_PASSED : cell->outcome.state;
        branch_status->failed += state == CELL_FAILED;
        branch_status->complete &= state != CELL_ERROR && state != CELL_CANCELLED;
        g_autoptr(json_t) json = cell_to_json(cell);
        g_ptr_array_add(branch_status->cells, cell_from_json(json));
    }
    return transaction_finish(transaction, error) ? g_steal_pointer(&branch_status) : NULL;
}

GPtrArray *store_list_trends(Store *store, gint64 project, const char *ref, const json_t *axes,
                             const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autofree char *usual = ref ? NULL : history_default_branch(&history);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT builds.id, hash AS 'commit', source ->> 'subject' AS subject, builds.state, "
        "builds.finished_at AS 'finished_at:time', count(cells.id) AS cells, "
        "CAST(avg((SELECT value ->> 'duration_ms' "
        "FROM json_each(outcome, '$.steps') WHERE value ->> 'name' = 'build')) AS INTEGER) AS build_ms, "
        "max(outcome ->> 'peak_memory') AS peak_memory "
        "FROM (SELECT build, hash FROM places WHERE project = ?1 "
        "AND ref IN (?2, 'refs/heads/' || ?2) AND picture "
        "      IS NOT NULL AND NOT rerun AND build < ?3 ORDER BY build DESC LIMIT ?4 + 1) latest "
        "JOIN builds ON builds.id = latest.build "
        "LEFT JOIN cells ON cells.build = builds.id AND cells.state = "
        "'passed' AND " AXES_MATCH("?5") "GROUP BY builds.id ORDER BY builds.id DESC",
        "itidj", project, ref ? ref : usual, page->before, page->limit, json_incref((json_t *)axes));
    return sql_finish_list(transaction, rows, error);
}
