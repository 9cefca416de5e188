#include "daemon/service/bisects.h"

#include "daemon/service/history.h"
#include "matrix/history/bisect.h"
#include "runners/system/clock.h"

/* Takes ownership of `candidates`. */
static gint64 start(History *history, gint64 regression, gint64 cell, const char *axis, json_t *candidates,
                    gboolean background)
{
    Transaction *transaction = history->transaction;
    if (!sql_run(
            transaction,
            "INSERT INTO bisects (project, regression, episode, signature, step, "
            "test, cell, axis, candidates, "
            "background, state, created_at) SELECT ?1, ?2, first_build, failure.value ->> 'signature', "
            "failure.value ->> 'step', failure.value ->> 'test', cells.id, ?4, ?5, ?6, 'running', ?7 "
            "FROM cells, json_each(outcome, '$.failures') failure LEFT JOIN regressions r ON r.id = ?2 "
            "WHERE cells.id = ?3 AND (?2 IS NULL OR failure.value ->> 'signature' = r.signature) LIMIT 1",
            "initjdi", history->project, regression, cell, axis, candidates, background, clock_now()))
        return 0;
    gint64 id = sql_inserted_id(transaction);
    bisect_driver_begin(history, id);
    return id;
}

/* The commits from `good` to `bad`. Empty if no chain of parents joins them. */
static json_t *chain_between(const CommitGraph *commit_graph, const char *good, const char *bad)
{
    g_autoptr(GPtrArray) goal = g_ptr_array_new();
    g_ptr_array_add(goal, (char *)good);
    g_autoptr(GPtrArray) line = commit_graph_chain(commit_graph, bad, goal);
    json_t *commits = json_array();
    guint at;
    if (g_ptr_array_find_with_equal_func(line, good, g_str_equal, &at))
        for (guint i = at + 1; i-- > 0;)
            json_array_append_new(commits, json_string(line->pdata[i]));
    return commits;
}

/* Reads more history until the chain holds all the regression's suspects. A shorter chain is a short cut
 * through a merged branch. */
static json_t *commits_between(History *history, const char *good, const char *bad, size_t suspects)
{
    history_start_at(history, bad);
    for (;;) {
        g_autoptr(json_t) commits = chain_between(history_commit_graph(history), good, bad);
        if (json_array_size(commits) > suspects || !history_read_more(history))
            return g_steal_pointer(&commits);
    }
}

/* Returns 0 if there is no range of commits. */
static gint64 start_over_commits(History *history, gint64 regression, gboolean background)
{
    sqlite3_stmt *row = sql_query(history->transaction,
                                  "SELECT project, first_bad_cell, episodes ->> '$[#-1].last_good', "
                                  "episodes ->> '$[#-1].first_bad', suspects FROM regressions WHERE id = ?",
                                  "i", regression);
    if (!sql_next(history->transaction, row))
        return 0;
    history->project = sqlite3_column_int64(row, 0);
    g_autoptr(json_t) commits =
        commits_between(history, column_peek(row, 2), column_peek(row, 3), sqlite3_column_int(row, 4));
    return json_array_size(commits) < 2 ? 0
                                        : start(history, regression, sqlite3_column_int64(row, 1), NULL,
                                                json_incref(commits), background);
}

/* Only one bisect over commits runs at a time. If a commit breaks fifty tests, finding it once narrows all
 * fifty regressions. */
void bisect_start_if_due(History *history)
{
    sqlite3_stmt *rows = sql_query(
        history->transaction,
        "SELECT r.id FROM regressions r WHERE project = ?1 AND state = 'open' AND suspects > 1 "
        "AND (SELECT auto_bisect FROM projects WHERE id = ?1) "
        "AND NOT EXISTS (SELECT 1 FROM bisects WHERE project = ?1 AND state = 'running' AND axis IS NULL) "
        "AND NOT EXISTS (SELECT 1 FROM bisects WHERE regression = r.id "
        "AND episode = first_build AND axis IS NULL) "
        "AND NOT EXISTS (SELECT 1 FROM notes WHERE project = ?1 "
        "AND signature = r.signature AND muted_until > ?2) "
        "ORDER BY r.id",
        "ii", history->project, clock_now());
    while (sql_next(history->transaction, rows) &&
           !start_over_commits(history, sqlite3_column_int64(rows, 0), TRUE))
        continue;
}

gint64 store_bisect_commits(Store *store, gint64 regression, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_auto(History) history = {.transaction = transaction};
    sqlite3_stmt *row = sql_query(
        transaction, "SELECT id FROM bisects WHERE regression = ? AND axis IS NULL AND state = 'running'",
        "i", regression);
    gint64 id = sql_next(transaction, row) ? sqlite3_column_int64(row, 0) : 0;
    if (id) {
        /* Someone is waiting for this bisect now, so it no longer runs in the background. */
        sql_run(transaction, "UPDATE bisects SET background = FALSE WHERE id = ?", "i", id);
        sql_run(transaction,
                "UPDATE builds SET background = FALSE "
                "WHERE state = 'queued' AND id IN (SELECT build FROM probes WHERE bisect = ?)",
                "i", id);
    } else if (!(id = start_over_commits(&history, regression, FALSE))) {
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "no range of commits leads from its last good build to its first bad one; see its "
                         "`differences`, or bisect along an axis");
    }
    return transaction_finish(transaction, error) ? id : 0;
}

gint64 store_bisect_axis(Store *store, gint64 regression, const Cell *cell, const char *axis,
                         const GPtrArray *values, gboolean matrix_too, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sqlite3_stmt *row = sql_query(transaction, "SELECT project FROM builds WHERE id = ?", "i", cell->build);
    g_auto(History) history = {.transaction = transaction,
                               .project = sql_next(transaction, row) ? sqlite3_column_int64(row, 0) : 0};
    g_autoptr(GPtrArray) candidates =
        bisect_axis_candidates(history_cells(&history, cell->build), cell, axis, values, matrix_too);
    gint64 id = 0;
    if (candidates->len < 2)
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "there is no other value of %s to try; name some, or install another toolchain",
                         axis);
    else if (!(id = start(&history, regression, cell->id, axis, encode_list(candidates, (Encoder)encode_text),
                          FALSE)))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT,
                         "cell %" G_GINT64_FORMAT " did not fail in that way", cell->id);
    return transaction_finish(transaction, error) ? id : 0;
}

GPtrArray *store_list_bisects(Store *store, const BisectFilter *filter, Visibility visibility,
                              const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT b.id, name AS project, regression, signature, axis, "
        "(SELECT axes FROM cells WHERE id = cell) AS 'axes:json', "
        "background AS 'background:bool', state, summary, "
        "candidates ->> last_good AS last_good, candidates ->> first_bad AS first_bad, "
        "(SELECT json_group_array(value) FROM json_each(candidates) WHERE key > coalesce(last_good, 0) "
        " AND key <= coalesce(first_bad, key)) AS 'suspects:json', "
        "(SELECT json_group_array(json_object('value', candidates ->> candidate, 'build', "
        "build, 'verdict', verdict)) "
        " FROM probes WHERE bisect = b.id) AS 'probes:json', "
        "b.created_at AS 'created_at:time', finished_at AS 'finished_at:time' "
        "FROM bisects b CROSS JOIN projects ON projects.id = project WHERE (public OR ?1 IN (-1, project)) "
        "AND b.id < ?2 AND b.id >= ?3 AND ?4 IN (0, project) AND ?5 IN (0, regression) "
        "AND (?6 IS NULL OR state = ?6) "
        "ORDER BY b.id DESC LIMIT ?7 + 1",
        "iiiiitd", visibility, page->before, filter->id, filter->project, filter->regression, filter->state,
        page->limit);
    return sql_finish_list(transaction, rows, error);
}

json_t *store_find_bisect(Store *store, gint64 id, Visibility visibility, GError **error)
{
    Page page = page_of_one(id);
    g_autoptr(GPtrArray) found =
        store_list_bisects(store, &(BisectFilter){.id = id}, visibility, &page, error);
    return list_take_one(found, "bisect", error);
}
