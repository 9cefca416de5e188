#include "daemon/store/transaction.h"

#include "daemon/store/connection.h"
#include "daemon/store/sql.h"
#include "matrix/model/each.h"

#define TIME_SLICE (10 * G_TIME_SPAN_MILLISECOND)

struct Transaction {
    Store *store;
    DbConnection *connection; /* NULL once the transaction has ended */
    GPtrArray *used;          /* the statements to reset */
    GError *error;
    gint64 began_at; /* on the monotonic clock */
};

void transaction_fail(Transaction *transaction, HeddleError code, const char *format, ...)
{
    if (transaction->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    transaction->error = g_error_new_valist(HEDDLE_ERROR, code, format, arguments);
    va_end(arguments);
}

static void check(Transaction *transaction, int status)
{
    if (status == SQLITE_FULL)
        transaction_fail(transaction, HEDDLE_ERROR_UNAVAILABLE,
                         "the disk is full, so the database cannot be written; make room, and try again");
    else if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
        transaction_fail(transaction, HEDDLE_ERROR_UNAVAILABLE, "the database failed: %s",
                         sqlite3_errmsg(transaction->connection->handle));
}

static Transaction *begin(Store *store, gboolean writing, gboolean syncing)
{
    Transaction *transaction = g_new(Transaction, 1);
    *transaction = (Transaction){store, store_acquire_connection(store, writing), g_ptr_array_new(), NULL, 0};
    transaction->began_at = g_get_monotonic_time();
    if (transaction->connection->durable)
        sql_script(transaction, syncing ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    sql_run(transaction, writing ? "BEGIN IMMEDIATE" : "BEGIN", "");
    return transaction;
}

Transaction *transaction_read(Store *store)
{
    return begin(store, FALSE, FALSE);
}

Transaction *transaction_write(Store *store)
{
    return begin(store, TRUE, TRUE);
}

Transaction *transaction_write_progress(Store *store)
{
    return begin(store, TRUE, FALSE);
}

gboolean transaction_has_time_left(const Transaction *transaction)
{
    return !transaction->error && g_get_monotonic_time() - transaction->began_at < TIME_SLICE;
}

static void end(Transaction *transaction, gboolean commit)
{
    EACH (sqlite3_stmt, statement, transaction->used) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    if (commit)
        sql_run(transaction, "COMMIT", "");
    if (!sqlite3_get_autocommit(transaction->connection->handle))
        sqlite3_exec(transaction->connection->handle, "ROLLBACK", NULL, NULL, NULL);
    store_release_connection(transaction->store, g_steal_pointer(&transaction->connection));
}

static gboolean end_and_report(Transaction *transaction, gboolean commit, GError **error)
{
    end(transaction, commit);
    if (!transaction->error)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&transaction->error));
    return FALSE;
}

gboolean transaction_finish(Transaction *transaction, GError **error)
{
    return end_and_report(transaction, TRUE, error);
}

gboolean transaction_roll_back(Transaction *transaction, GError **error)
{
    return end_and_report(transaction, FALSE, error);
}

void transaction_free(Transaction *transaction)
{
    if (transaction->connection)
        end(transaction, FALSE);
    g_ptr_array_unref(transaction->used);
    g_clear_error(&transaction->error);
    g_free(transaction);
}

static sqlite3_stmt *prepare(Transaction *transaction, const char *sql)
{
    if (transaction->error)
        return NULL;
    DbConnection *connection = transaction->connection;
    sqlite3_stmt *statement = g_hash_table_lookup(connection->statements, sql);
    if (!statement) {
        check(transaction,
              sqlite3_prepare_v3(connection->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL));
        if (!statement)
            return NULL;
        g_hash_table_insert(connection->statements, (gpointer)sql, statement);
    }
    sqlite3_reset(statement);
    if (!g_ptr_array_find(transaction->used, statement, NULL))
        g_ptr_array_add(transaction->used, statement);
    return statement;
}

/* If `statement` is NULL, SQLite refuses each call, but the JSON arguments are still freed. */
static int bind(sqlite3_stmt *statement, int index, char type, va_list *arguments)
{
    switch (type) {
    case 'd':
        return sqlite3_bind_int(statement, index, va_arg(*arguments, int));
    case 't':
        return sqlite3_bind_text(statement, index, va_arg(*arguments, const char *), -1, SQLITE_TRANSIENT);
    case 'j': {
        g_autoptr(json_t) json = va_arg(*arguments, json_t *);
        return sqlite3_bind_text(statement, index, json ? encode_document(json) : NULL, -1, g_free);
    }
    case 'b': {
        GBytes *bytes = va_arg(*arguments, GBytes *);
        return sqlite3_bind_blob64(statement, index, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                   SQLITE_TRANSIENT);
    }
    default: {
        gint64 number = va_arg(*arguments, gint64);
        return type == 'n' && !number ? sqlite3_bind_null(statement, index)
                                      : sqlite3_bind_int64(statement, index, number);
    }
    }
}

static sqlite3_stmt *start(Transaction *transaction, const char *sql, const char *types, va_list *arguments)
{
    sqlite3_stmt *statement = prepare(transaction, sql);
    for (int i = 0; types[i]; i++)
        check(transaction, bind(statement, i + 1, types[i], arguments));
    return statement;
}

sqlite3_stmt *sql_query(Transaction *transaction, const char *sql, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    sqlite3_stmt *rows = start(transaction, sql, types, &arguments);
    va_end(arguments);
    return rows;
}

gboolean sql_next(Transaction *transaction, sqlite3_stmt *rows)
{
    if (transaction->error)
        return FALSE;
    int status = sqlite3_step(rows);
    check(transaction, status);
    return status == SQLITE_ROW;
}

int sql_run(Transaction *transaction, const char *sql, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    sql_next(transaction, start(transaction, sql, types, &arguments));
    va_end(arguments);
    return transaction->error ? 0 : sqlite3_changes(transaction->connection->handle);
}

int sql_delete_in_bulk(Transaction *transaction, const char *sql, gint64 id)
{
    sql_script(transaction, "PRAGMA secure_delete = FAST");
    int deleted = sql_run(transaction, sql, "i", id);
    /* This must also run after an error, so it does not go through sql_script. */
    sqlite3_exec(transaction->connection->handle, "PRAGMA secure_delete = ON", NULL, NULL, NULL);
    return deleted;
}

gint64 sql_inserted_id(const Transaction *transaction)
{
    return sqlite3_last_insert_rowid(transaction->connection->handle);
}

void sql_script(Transaction *transaction, const char *script)
{
    if (!transaction->error)
        check(transaction, sqlite3_exec(transaction->connection->handle, script, NULL, NULL, NULL));
}
