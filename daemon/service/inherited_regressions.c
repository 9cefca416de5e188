/* Suppresses notifications of inherited regressions. A branch that is cut from a broken branch, or that
 * merges a broken default branch, has the regression too, but listeners know of it already. A regression on
 * the default branch is always notified. */
#include "daemon/service/history.h"
#include "matrix/model/each.h"

/* Whether the commits that broke this branch (`own`) include the bad commit of the `other` episode, and not
 * its fix. If the environment caused the regression, the last good commit is also the bad one. */
static gboolean merges_bad_commit(const CommitGraph *commit_graph, const json_t *own, const json_t *other)
{
    const char *good = peek_text(own, "last_good"), *bad = peek_text(own, "first_bad");
    const char *culprit = peek_text(other, "first_bad"), *fix = peek_text(other, "fixed_in");
    return commit_graph_descends(commit_graph, bad, culprit) &&
           !(fix && commit_graph_descends(commit_graph, bad, fix)) &&
           (g_str_equal(good, culprit) || !commit_graph_descends(commit_graph, good, culprit));
}

static gboolean is_inherited(History *history, gint64 regression, const char *default_branch)
{
    sqlite3_stmt *rows = sql_query(
        history->transaction,
        "SELECT own.episodes -> '$[#-1]', episode.value FROM regressions own "
        "JOIN regressions other USING (project, signature), json_each(other.episodes) episode "
        "WHERE own.id = ?1 AND other.id != ?1 AND (other.state = 'open' "
        "OR episode.value ->> 'fixed_in' IS NOT NULL) "
        "AND ('refs/heads/' || other.branch = ?2 OR NOT EXISTS (SELECT 1 FROM places "
        "WHERE project = own.project "
        "  AND ref = 'refs/heads/' || own.branch AND build < own.first_build AND picture IS NOT NULL))",
        "it", regression, default_branch);
    while (sql_next(history->transaction, rows)) {
        g_autoptr(json_t) own = column_json(rows, 0), other = column_json(rows, 1);
        if (merges_bad_commit(history_commit_graph(history), own, other))
            return TRUE;
    }
    return FALSE;
}

void inherited_regressions_suppress_notifications(History *history, const char *ref, gint64 since)
{
    Transaction *transaction = history->transaction;
    sqlite3_stmt *rows = sql_query(
        transaction, "SELECT DISTINCT regression FROM outbox WHERE id > ? AND event = 'open'", "i", since);
    g_autoptr(GPtrArray) opened = sql_all(transaction, rows, row_to_json, (GDestroyNotify)json_decref);
    g_autofree char *default_branch = opened->len ? history_default_branch(history) : NULL;
    EACH (const json_t, row, opened) {
        gint64 regression = decode_integer(row, "regression");
        if (g_strcmp0(ref, default_branch) == 0 || !is_inherited(history, regression, default_branch))
            continue;
        sql_run(transaction, "UPDATE regressions SET inherited = 1 WHERE id = ?", "i", regression);
        sql_run(transaction, "DELETE FROM outbox WHERE id > ? AND regression = ?", "ii", since, regression);
    }
}
