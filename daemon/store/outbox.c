#include "daemon/store/outbox.h"

#include "daemon/store/rows.h"
#include "runners/system/clock.h"

#define KEPT_FOR_MS (30 * G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND)

#define SELECT_MESSAGES                                                                                    \
    "SELECT outbox.id, name, hash, listener, regression, event, version, state, attempts, due_at, error, " \
    "text, receipt, changed_at, pull_request FROM outbox CROSS JOIN projects ON projects.id = project "

const char *const MESSAGE_STATE_NAMES[] = {"waiting", "sent", "failed", "dropped", NULL};

void outbox_message_free(OutboxMessage *message)
{
    g_free(message->project);
    g_free(message->commit);
    g_free(message->pull_request);
    g_free(message->event);
    g_free(message->error);
    g_free(message->text);
    g_free(message->receipt);
    g_free(message);
}

void outbox_queue_status(Transaction *transaction, gint64 project, const char *commit)
{
    sql_run(transaction,
            "INSERT INTO outbox (project, hash) VALUES (?, ?) ON CONFLICT (project, hash) DO UPDATE "
            "SET version = version + 1, state = 'waiting', attempts = 0, due_at = 0, "
            "changed_at = excluded.changed_at",
            "it", project, commit);
}

void outbox_queue_comment(Transaction *transaction, gint64 project, const char *ref)
{
    sql_run(transaction,
            "INSERT INTO outbox (project, pull_request) VALUES (?, ?) ON CONFLICT DO UPDATE "
            "SET version = version + 1, state = 'waiting', attempts = 0, due_at = 0, "
            "changed_at = excluded.changed_at",
            "it", project, ref);
}

void outbox_reset_attempts(Transaction *transaction, gint64 project)
{
    sql_run(transaction,
            "UPDATE outbox SET state = 'waiting', attempts = 0, due_at = 0 WHERE project = ? "
            "AND (state = 'waiting' OR state = 'failed' AND listener IS NULL)",
            "i", project);
}

void outbox_insert_notifications(Transaction *transaction, gint64 project, gint64 regression,
                                 gboolean is_performance, const char *event)
{
    sql_run(transaction,
            "INSERT INTO outbox (project, listener, regression, event) "
            "SELECT project, id, ?, ? FROM listeners WHERE project = ? AND (performance OR NOT ?)",
            "itid", regression, event, project, is_performance);
}

gint64 outbox_last_id(Transaction *transaction)
{
    return sql_number(transaction, sql_query(transaction, "SELECT max(id) FROM outbox", ""));
}

#define NEW_NOTIFICATIONS \
    "outbox AS new CROSS JOIN regressions AS told ON told.id = new.regression WHERE new.id > ?1 "
#define SAME_GROUP "listener, event, branch, kind "

void outbox_group_notifications(Transaction *transaction, gint64 after, int most)
{
    if (sql_run(transaction,
                "UPDATE outbox SET regressions = ids FROM (SELECT min(new.id) AS first, "
                "json_group_array(regression) AS ids "
                "FROM " NEW_NOTIFICATIONS "GROUP BY " SAME_GROUP "HAVING count(*) > ?2) WHERE id = first",
                "id", after, most))
        sql_run(transaction,
                "DELETE FROM outbox WHERE regressions IS NULL AND id IN (SELECT id FROM (SELECT new.id, "
                "count(*) OVER (PARTITION BY " SAME_GROUP ") AS size FROM " NEW_NOTIFICATIONS
                ") WHERE size > ?2)",
                "id", after, most);
}

GArray *store_list_notified_regressions(Store *store, gint64 message, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(
        transaction,
        "SELECT DISTINCT value FROM outbox, json_each(coalesce(regressions, json_array(regression))) "
        "WHERE outbox.id = ? ORDER BY value",
        "i", message);
    g_autoptr(GArray) ids = sql_ids(transaction, rows);
    return transaction_finish(transaction, error) ? g_steal_pointer(&ids) : NULL;
}

static gpointer read_message(sqlite3_stmt *row)
{
    OutboxMessage *message = g_new(OutboxMessage, 1);
    *message = (OutboxMessage){
        .id = sqlite3_column_int64(row, 0),
        .project = column_text(row, 1),
        .commit = column_text(row, 2),
        .listener = sqlite3_column_int64(row, 3),
        .regression = sqlite3_column_int64(row, 4),
        .event = column_text(row, 5),
        .version = sqlite3_column_int64(row, 6),
        .state = column_name(row, 7, MESSAGE_STATE_NAMES),
        .attempts = sqlite3_column_int(row, 8),
        .due_at = sqlite3_column_int64(row, 9),
        .error = column_text(row, 10),
        .text = column_text(row, 11),
        .receipt = column_text(row, 12),
        .changed_at = sqlite3_column_int64(row, 13),
        .pull_request = column_text(row, 14),
    };
    return message;
}

GPtrArray *store_list_next_messages(Store *store, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction,
                  SELECT_MESSAGES "WHERE outbox.id IN (SELECT first_value(id) OVER "
                                  "  (PARTITION BY project, listener, pull_request IS NULL "
                                  "   ORDER BY iif(listener IS NULL, max(due_at, changed_at), 0), id) "
                                  "  FROM outbox WHERE state = 'waiting') ORDER BY max(due_at, changed_at)",
                  "");
    g_autoptr(GPtrArray) messages =
        sql_all(transaction, rows, read_message, (GDestroyNotify)outbox_message_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&messages) : NULL;
}

gboolean store_update_message(Store *store, const OutboxMessage *message, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction, "UPDATE outbox SET error = ?, text = ?, receipt = ? WHERE id = ?", "ttti",
            message->error, message->text, message->receipt, message->id);
    sql_run(transaction, "UPDATE outbox SET state = ?, attempts = ?, due_at = ? WHERE id = ? AND version = ?",
            "tdiii", MESSAGE_STATE_NAMES[message->state], message->attempts, message->due_at, message->id,
            message->version);
    sql_run(transaction, "DELETE FROM outbox WHERE changed_at < ? AND state != 'waiting'", "i",
            clock_now() - KEPT_FOR_MS);
    return transaction_finish(transaction, error);
}

gboolean store_retry_message(Store *store, gint64 project, gint64 id, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (!sql_run(transaction,
                 "UPDATE outbox SET version = version + 1, state = 'waiting', attempts = 0, due_at = 0, "
                 "changed_at = ? WHERE project = ? AND id = ? AND state IN ('waiting', 'failed')",
                 "iii", clock_now(), project, id))
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND,
                         "the outbox has no unsent message with that id");
    return transaction_finish(transaction, error);
}

GPtrArray *store_list_messages(Store *store, gint64 project, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction,
                  SELECT_MESSAGES "WHERE project = ? AND outbox.id < ? ORDER BY outbox.id DESC LIMIT ? + 1",
                  "iid", project, page->before, page->limit);
    g_autoptr(GPtrArray) messages =
        sql_all(transaction, rows, read_message, (GDestroyNotify)outbox_message_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&messages) : NULL;
}

gint64 store_find_rate_limit(Store *store, const char *limit_group)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    return sql_number(
        transaction,
        sql_query(transaction, "SELECT until FROM rate_limits WHERE limit_group = ?", "t", limit_group));
}

gboolean store_save_rate_limit(Store *store, const char *limit_group, gint64 until, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_run(transaction, "DELETE FROM rate_limits WHERE until < ?", "i", clock_now());
    sql_run(transaction, "REPLACE INTO rate_limits (limit_group, until) VALUES (?, ?)", "ti", limit_group,
            until);
    return transaction_finish(transaction, error);
}
