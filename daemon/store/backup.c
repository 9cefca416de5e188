#include "daemon/store/backup.h"

#include "daemon/store/connection.h"
#include "daemon/store/logs.h"
#include "daemon/store/sql.h"
#include "runners/job/workspace.h"
#include "runners/system/file_tree.h"

#include <gio/gio.h>

#define COPY_BYTES (256 * 1024)

/* Uses VACUUM INTO, since SQLite's stepped backup starts again after every write. VACUUM INTO cannot run
 * inside a transaction. */
static gboolean copy_database(Store *store, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, DATABASE_FILE, NULL);
    DbConnection *connection = store_acquire_connection(store, FALSE);
    sqlite3_stmt *statement = NULL;
    gboolean copied =
        (sqlite3_prepare_v2(connection->handle, "VACUUM INTO ?", -1, &statement, NULL) == SQLITE_OK &&
         sqlite3_bind_text(statement, 1, path, -1, SQLITE_STATIC) == SQLITE_OK &&
         sqlite3_step(statement) == SQLITE_DONE) ||
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot copy the database: %s",
                    sqlite3_errmsg(connection->handle));
    sqlite3_finalize(statement);
    store_release_connection(store, connection);
    return copied;
}

/* Reads through a LogReader, since the log may have moved from the spool to the database after the database
 * was copied. */
static gboolean copy_log(Store *store, const Store *copy, gint64 cell, GError **error)
{
    g_autoptr(LogReader) reader = log_reader_open(store, cell, error);
    if (!reader || log_reader_size(reader) == 0)
        return reader != NULL;
    g_autofree char *path = store_spool_path(copy, cell), *spool = g_path_get_dirname(path);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GFileOutputStream) output =
        workspace_make_folder(spool, error) ? g_file_create(file, 0, NULL, error) : NULL;
    if (!output)
        return FALSE;
    g_autofree char *bytes = g_malloc(COPY_BYTES);
    gssize length;
    for (gint64 at = 0; (length = log_reader_read(reader, at, bytes, COPY_BYTES, error)) > 0; at += length)
        if (!g_output_stream_write_all(G_OUTPUT_STREAM(output), bytes, length, NULL, NULL, error))
            return FALSE;
    return length == 0 && g_output_stream_close(G_OUTPUT_STREAM(output), NULL, error);
}

static gboolean copy_artifacts(const Store *store, const Store *copy, gint64 cell, GError **error)
{
    g_autofree char *from = store_artifacts_folder(store, cell), *to = store_artifacts_folder(copy, cell);
    g_autofree char *parent = g_path_get_dirname(to);
    g_autoptr(GError) problem = NULL;
    if (!g_file_test(from, G_FILE_TEST_EXISTS) ||
        (workspace_make_folder(parent, &problem) && file_tree_copy(from, to, &problem)))
        return TRUE;
    /* Retention may have removed the artifacts during the copy. */
    workspace_remove(to);
    return !g_file_test(from, G_FILE_TEST_EXISTS) ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot copy %s: %s", from, problem->message);
}

gboolean store_backup(Store *store, const char *folder, gboolean with_artifacts, GError **error)
{
    g_autoptr(Store) copy =
        copy_database(store, folder, error) ? store_open(folder, STORE_READ_ONLY, error) : NULL;
    if (!copy)
        return FALSE;
    /* Only the files of cells in the copy are taken, since a restored daemon gives later ids to other
     * cells. */
    g_autoptr(Transaction) transaction = transaction_read(copy);
    sqlite3_stmt *rows = sql_query(transaction,
                                   "SELECT id, log_size IS NULL, json_array_length(outcome, '$.artifacts') "
                                   "FROM cells WHERE state != 'unsupported'",
                                   "");
    while (sql_next(transaction, rows)) {
        gint64 cell = sqlite3_column_int64(rows, 0);
        if ((sqlite3_column_int(rows, 1) && !copy_log(store, copy, cell, error)) ||
            (with_artifacts && sqlite3_column_int(rows, 2) && !copy_artifacts(store, copy, cell, error)))
            return FALSE;
    }
    return transaction_finish(transaction, error);
}
