#include "daemon/store/secrets.h"

#include "daemon/store/rows.h"
#include "daemon/store/secret_erasure.h"
#include "runners/system/clock.h"

void secrets_save(Transaction *transaction, gint64 project, const char *name, const char *value)
{
    sql_run(transaction, "REPLACE INTO secrets (project, name, value, updated_at) VALUES (?, ?, ?, ?)",
            "itti", project, name, value, clock_now());
}

gint64 secrets_count_others(Transaction *transaction, gint64 project, const char *name)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT count(*) FROM secrets WHERE project = ? AND name != ?",
                                  "it", project, name);
    return sql_number(transaction, row);
}

GStrv secrets_read_all(Transaction *transaction, gint64 project)
{
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    sqlite3_stmt *rows =
        sql_query(transaction, "SELECT name || '=' || value FROM secrets WHERE project = ?", "i", project);
    while (sql_next(transaction, rows))
        g_strv_builder_add(secrets, column_peek(rows, 0));
    return g_strv_builder_end(secrets);
}

gboolean store_remove_secret(Store *store, gint64 project, const char *name, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (!sql_run(transaction, "DELETE FROM secrets WHERE project = ? AND name = ?", "it", project, name))
        transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND,
                         "there is no such secret; `heddle secret list` shows them");
    return store_finish_and_erase(store, transaction, error);
}

static void secret_info_free(SecretInfo *secret)
{
    g_free(secret->name);
    g_free(secret);
}

static gpointer read_secret_info(sqlite3_stmt *row)
{
    SecretInfo *secret = g_new(SecretInfo, 1);
    *secret = (SecretInfo){sqlite3_column_int64(row, 0), column_text(row, 1), sqlite3_column_int64(row, 2)};
    return secret;
}

GPtrArray *store_list_secrets(Store *store, gint64 project, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT id, name, updated_at FROM secrets "
                                   "WHERE project = ? AND id < ? ORDER BY id DESC LIMIT ? + 1",
                                   "iid", project, page->before, page->limit);
    g_autoptr(GPtrArray) secrets =
        sql_all(transaction, rows, read_secret_info, (GDestroyNotify)secret_info_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&secrets) : NULL;
}

GStrv store_find_secrets(Store *store, gint64 project, GStrv names, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT name || '=' || value FROM secrets WHERE project = ? "
                                   "AND name IN (SELECT wanted.value FROM json_each(?) AS wanted)",
                                   "ij", project, encode_strv(names));
    while (sql_next(transaction, rows))
        g_strv_builder_add(secrets, (const char *)sqlite3_column_text(rows, 0));
    return transaction_finish(transaction, error) ? g_strv_builder_end(secrets) : NULL;
}
