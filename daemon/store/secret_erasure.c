/* With secure_delete, SQLite zeroes a deleted row and the pages that it frees. That leaves two kinds of
 * copies: those made when the row moved between the pages of its table, and the old pages in the write-ahead
 * log. */
#include "daemon/store/secret_erasure.h"

#include "daemon/store/connection.h"

/* This is short, since no other write can start during the wait. */
#define WAIT_FOR_READERS_MS 50

#define REWRITE(table)                                                \
    "CREATE TABLE scratch." table " AS SELECT * FROM main." table ";" \
    "DELETE FROM main." table ";"                                     \
    "INSERT INTO main." table " SELECT * FROM scratch." table ";"

static gboolean run(const DbConnection *writer, const char *script)
{
    return sqlite3_exec(writer->handle, script, NULL, NULL, NULL) == SQLITE_OK;
}

/* With foreign keys on, each deletion would cascade. */
static gboolean rewrite_tables(const DbConnection *writer)
{
    gboolean rewritten = run(writer, "PRAGMA foreign_keys = OFF; ATTACH ':memory:' AS scratch; BEGIN") &&
                         run(writer, REWRITE("projects") REWRITE("secrets") REWRITE("listeners") "COMMIT");
    if (!sqlite3_get_autocommit(writer->handle))
        run(writer, "ROLLBACK");
    run(writer, "PRAGMA foreign_keys = ON; DETACH scratch");
    return rewritten;
}

static gboolean empty_log(const DbConnection *writer)
{
    sqlite3_busy_timeout(writer->handle, WAIT_FOR_READERS_MS);
    int status = sqlite3_wal_checkpoint_v2(writer->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(writer->handle, BUSY_TIMEOUT_MS);
    return status == SQLITE_OK;
}

static gboolean erase(DbConnection *writer)
{
    if (writer->needs_rewrite && rewrite_tables(writer))
        writer->needs_rewrite = FALSE;
    return !writer->needs_rewrite && empty_log(writer);
}

static gboolean on_retry(gpointer store)
{
    DbConnection *writer = store_acquire_connection(store, TRUE);
    gboolean erased = erase(writer);
    if (erased)
        writer->erasure_timer = 0;
    store_release_connection(store, writer);
    return erased ? G_SOURCE_REMOVE : G_SOURCE_CONTINUE;
}

void store_erase_deleted(Store *store)
{
    DbConnection *writer = store_acquire_connection(store, TRUE);
    writer->needs_rewrite = writer->durable;
    if (writer->durable && !erase(writer) && !writer->erasure_timer)
        writer->erasure_timer = g_timeout_add_seconds(1, on_retry, store);
    store_release_connection(store, writer);
}

gboolean store_finish_and_erase(Store *store, Transaction *transaction, GError **error)
{
    if (!transaction_finish(transaction, error))
        return FALSE;
    store_erase_deleted(store);
    return TRUE;
}
