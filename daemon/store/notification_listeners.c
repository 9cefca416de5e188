#include "daemon/store/notification_listeners.h"

#include "daemon/store/rows.h"
#include "daemon/store/secret_erasure.h"
#include "runners/system/clock.h"

#define SELECT_LISTENERS "SELECT id, url, format, created_at, performance FROM listeners "

const char *const LISTENER_FORMAT_NAMES[] = {"json", "slack", NULL};

void listener_free(Listener *listener)
{
    g_free(listener->url);
    g_free(listener);
}

gboolean listeners_insert(Transaction *transaction, gint64 project, Listener *listener)
{
    listener->created_at = clock_now();
    int added = sql_run(
        transaction,
        "INSERT INTO listeners (project, url, format, created_at, performance) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT DO NOTHING",
        "ittid", project, listener->url, LISTENER_FORMAT_NAMES[listener->format], listener->created_at,
        listener->performance);
    listener->id = sql_inserted_id(transaction);
    return added > 0;
}

gint64 listeners_count(Transaction *transaction, gint64 project)
{
    return sql_number(transaction, sql_query(transaction, "SELECT count(*) FROM listeners WHERE project = ?",
                                             "i", project));
}

gboolean store_remove_listener(Store *store, gint64 project, gint64 id, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (!sql_run(transaction, "DELETE FROM listeners WHERE project = ? AND id = ?", "ii", project, id))
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND,
                         "there is no such listener; `heddle notify list` shows them");
    return store_finish_and_erase(store, transaction, error);
}

static gpointer read_listener(sqlite3_stmt *row)
{
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){sqlite3_column_int64(row, 0), column_text(row, 1),
                           column_name(row, 2, LISTENER_FORMAT_NAMES), sqlite3_column_int64(row, 3),
                           sqlite3_column_int(row, 4)};
    return listener;
}

Listener *store_find_listener(Store *store, gint64 id, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction, SELECT_LISTENERS "WHERE id = ?", "i", id);
    g_autoptr(Listener) listener = sql_one(transaction, rows, read_listener, "listener");
    return transaction_finish(transaction, error) ? g_steal_pointer(&listener) : NULL;
}

GPtrArray *store_list_listeners(Store *store, gint64 project, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_LISTENERS "WHERE project = ? AND id < ? ORDER BY id DESC LIMIT ? + 1",
                  "iid", project, page->before, page->limit);
    g_autoptr(GPtrArray) listeners = sql_all(transaction, rows, read_listener, (GDestroyNotify)listener_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&listeners) : NULL;
}
