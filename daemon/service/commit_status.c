#include "daemon/service/commit_status.h"

#include "daemon/store/outbox.h"
#include "daemon/store/rows.h"
#include "matrix/recipe/recipe.h"

static gboolean requires_every_card(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT recipe FROM builds WHERE id = ?", "i", build);
    const char *text = sql_next(transaction, row) ? column_peek(row, 0) : NULL;
    g_autoptr(Recipe) recipe = text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
    return recipe && recipe->gpu_test.run && recipe->gpu_test.require == REQUIRE_ALL;
}

/* The re-run is compared with the last whole build of its tier, with each cell updated by the re-runs since.
 * The re-run must cover every cell that keeps that build from passing. If every cell had passed, the re-run
 * sets the status only when it fails or covers every cell. */
gboolean rerun_sets_status(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *row = sql_query(
        transaction,
        "WITH again AS (SELECT * FROM builds WHERE id = ?1 AND rerun_of IS NOT NULL), "
        "earlier AS (SELECT other.* FROM again CROSS JOIN builds other "
        "  WHERE other.project = again.project AND other.commit_hash = again.commit_hash AND other.id < "
        "again.id "
        "  AND other.tier IS again.tier AND other.from_fork IS again.from_fork), "
        "whole AS (SELECT id FROM earlier WHERE recipe IS NOT NULL AND requested_cells IS NULL "
        "  ORDER BY cancel_reason IS NOT NULL, id DESC LIMIT 1), "
        "since AS (SELECT axes, cells.state, outcome, max(build) FROM earlier "
        "JOIN cells ON build = earlier.id "
        "  WHERE earlier.id > (SELECT id FROM whole) AND rerun_of IS NOT NULL "
        "  AND cells.state IN ('passed', 'failed') GROUP BY axes), "
        "stakes AS (SELECT NOT allow_failure AND (coalesce(since.state, cells.state) != 'passed' "
        "  OR ?2 AND coalesce(since.outcome, cells.outcome) ->> '$.steps[#-1].state' != 'passed') AS unmet, "
        "  axes IN (SELECT value FROM again, json_each(requested_cells)) AS covered "
        "  FROM cells LEFT JOIN since USING (axes) "
        "  WHERE build = (SELECT id FROM whole) AND cells.state != 'unsupported') "
        "SELECT NOT max(unmet AND NOT covered) "
        "AND (max(unmet) OR min(covered) OR (SELECT state FROM again) = 'failed') FROM stakes",
        "id", build, requires_every_card(transaction, build));
    return sql_number(transaction, row) != 0;
}

static json_t *list_status_reruns(Transaction *transaction, gint64 project, const char *commit)
{
    json_t *builds = json_array();
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT id FROM builds WHERE project = ? AND commit_hash = ? AND requested_cells IS NOT NULL", "it",
        project, commit);
    while (sql_next(transaction, rows))
        if (rerun_sets_status(transaction, sqlite3_column_int64(rows, 0)))
            json_array_append_new(builds, json_integer(sqlite3_column_int64(rows, 0)));
    return builds;
}

/* A commit may be built for a branch, a pull request and a schedule, in different tiers. The newest build of
 * each tier counts, and so does any unfinished build. The worst of them sets the status, so a small tier that
 * passes cannot hide a large tier that failed or has not finished.
 *
 * Some builds count only if there is no other, in this order of preference: builds of forks, cancelled
 * builds, and manual builds that ended without a plan. Any other build without a plan counts only while it is
 * the newest. */
gboolean store_find_status_build(Store *store, const char *project, const char *commit,
                                 StatusBuild *status_build, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    gint64 id = sql_number(transaction,
                           sql_query(transaction, "SELECT id FROM projects WHERE name = ?", "t", project));
    json_t *reruns = list_status_reruns(transaction, id, commit);
    sqlite3_stmt *row = sql_query(
        transaction,
        "WITH whole AS (SELECT *, (from_fork IS 1) + 2 * (cancel_reason IS NOT NULL) "
        "  + 4 * (state = 'error' AND recipe IS NULL "
        "         AND (event IS NULL OR rerun_of IS NOT NULL)) AS doubt "
        "  FROM builds WHERE project = ? AND commit_hash = ? "
        "  AND (requested_cells IS NULL OR id IN (SELECT value FROM json_each(?)))), "
        "counted AS (SELECT * FROM whole WHERE doubt = (SELECT min(doubt) FROM whole)) "
        "SELECT id, from_fork, requested_cells IS NOT NULL FROM counted "
        "WHERE finished_at IS NULL OR id = (SELECT max(id) FROM counted) "
        "OR id IN (SELECT max(id) FROM counted WHERE recipe IS NOT NULL GROUP BY tier) "
        "ORDER BY CASE state WHEN 'failed' THEN 0 WHEN 'error' THEN 2 WHEN 'passed' THEN 3 ELSE 1 END, "
        "id DESC",
        "itj", id, commit, reruns);
    *status_build = (StatusBuild){0};
    if (sql_next(transaction, row))
        *status_build = (StatusBuild){sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1),
                                      sqlite3_column_int(row, 2)};
    return transaction_finish(transaction, error);
}
