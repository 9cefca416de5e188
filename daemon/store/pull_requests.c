#include "daemon/store/pull_requests.h"

#include "daemon/store/rows.h"

void pull_request_record_free(PullRequestRecord *record)
{
    g_free(record->commit);
    g_free(record->base);
    pull_request_free(record->details);
    g_free(record);
}

void pull_requests_save(Transaction *transaction, gint64 project, const ForgeEvent *event, gboolean is_newest)
{
    /* Only some of GitLab's webhooks name the author. */
    sql_run(transaction,
            "INSERT INTO pull_requests (project, ref, hash, base_branch, details) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET hash = excluded.hash, base_branch = excluded.base_branch, "
            "status_refused = status_refused AND hash = excluded.hash, details = json_set(excluded.details, "
            "'$.author', coalesce(excluded.details ->> 'author', details ->> 'author')) WHERE ?",
            "itttjd", project, event->ref, event->commit, event->base,
            event->pull_request ? pull_request_to_json(event->pull_request) : json_object(), is_newest);
}

PullRequestRecord *pull_requests_find(Transaction *transaction, gint64 project, const char *ref)
{
    if (!pull_request_number(ref))
        return NULL;
    sqlite3_stmt *row = sql_query(transaction,
                                  "SELECT hash, base_branch, details, status_refused, comment "
                                  "FROM pull_requests WHERE project = ? AND ref = ?",
                                  "it", project, ref);
    if (!sql_next(transaction, row))
        return NULL;
    g_autoptr(json_t) details = column_json(row, 2), comment = column_json(row, 4);
    PullRequestRecord *record = g_new(PullRequestRecord, 1);
    *record = (PullRequestRecord){column_text(row, 0),
                                  column_text(row, 1),
                                  pull_request_from_json(details),
                                  sqlite3_column_int(row, 3),
                                  decode_boolean(details, "closed"),
                                  comment_state_from_json(comment)};
    return record;
}

GPtrArray *pull_requests_list_ahead_of(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT DISTINCT other.ref FROM builds AS own CROSS JOIN builds AS other INDEXED BY builds_by_end "
        "WHERE own.id = ? AND other.finished_at >= own.created_at - 3600000 AND other.project = own.project "
        "AND other.event = 'pull_request' AND own.source ->> 'ref' = 'refs/heads/' || other.base_branch",
        "i", build);
    return sql_all(transaction, rows, row_text, g_free);
}

void pull_requests_mark_closed(Transaction *transaction, gint64 project, const char *ref)
{
    sql_run(transaction,
            "UPDATE pull_requests SET details = json_set(details, '$.closed', json('true')) "
            "WHERE project = ? AND ref = ?",
            "it", project, ref);
}

void pull_requests_mark_status_refused(Transaction *transaction, gint64 project, const char *ref)
{
    sql_run(transaction, "UPDATE pull_requests SET status_refused = 1 WHERE project = ? AND ref = ?", "it",
            project, ref);
}

gboolean store_save_comment(Store *store, gint64 project, const char *ref, const CommentState *comment,
                            GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction, "UPDATE pull_requests SET comment = ? WHERE project = ? AND ref = ?", "jit",
            comment_state_to_json(comment), project, ref);
    return transaction_finish(transaction, error);
}
