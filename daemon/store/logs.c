#include "daemon/store/logs.h"

#include "daemon/store/benchmarks.h"
#include "daemon/store/kernels.h"
#include "daemon/store/sql.h"
#include "matrix/model/each.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

/* Part of the database's format. */
#define CHUNK_BYTES (256 * 1024)
#define CHUNKS_PER_TRANSACTION 16
#define COMPRESSION_LEVEL 1

struct LogReader {
    Store *store;
    gint64 cell;
    gint64 size;
    gboolean expired;
    int file; /* or -1, once the log is in the database */
    char *chunk;
    gint64 chunk_number;
};

char *store_spool_path(const Store *store, gint64 cell)
{
    return g_strdup_printf("%s/logs/%" G_GINT64_FORMAT ".log", store_folder(store), cell);
}

char *store_fetch_log_path(const Store *store, gint64 cell)
{
    g_autofree char *work = store_work_folder(store);
    return g_strdup_printf("%s/fetch-%" G_GINT64_FORMAT ".log", work, cell);
}

GArray *store_list_spool(const Store *store)
{
    GArray *cells = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autofree char *path = g_build_filename(store_folder(store), "logs", NULL);
    g_autoptr(GDir) spool = g_dir_open(path, 0, NULL);
    for (const char *name; spool && (name = g_dir_read_name(spool));)
        g_array_append_vals(cells, &(gint64){g_ascii_strtoll(name, NULL, 10)}, 1);
    return cells;
}

LogReader *log_reader_open(Store *store, gint64 cell, GError **error)
{
    /* The file is removed only after the last chunk is committed, so checking for the file first cannot miss
     * the log. */
    g_autofree char *path = store_spool_path(store, cell);
    g_autoptr(LogReader) reader = g_new(LogReader, 1);
    *reader = (LogReader){
        .store = store, .cell = cell, .file = open(path, O_RDONLY | O_CLOEXEC), .chunk_number = -1};
    if (reader->file >= 0) {
        reader->size = lseek(reader->file, 0, SEEK_END);
        return g_steal_pointer(&reader);
    }
    if (errno != ENOENT) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot read the log: %s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT log_size, log_expired FROM cells WHERE id = ?", "i", cell);
    if (sql_next(transaction, row)) {
        reader->size = sqlite3_column_int64(row, 0);
        reader->expired = sqlite3_column_int(row, 1);
    }
    return transaction_finish(transaction, error) ? g_steal_pointer(&reader) : NULL;
}

LogReader *log_reader_open_fetch(Store *store, gint64 cell, GError **error)
{
    g_autofree char *path = store_fetch_log_path(store, cell);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 && errno == ENOENT)
        heddle_fail(
            error, HEDDLE_ERROR_NOT_FOUND,
            "no fetch is running with this cell's toolchain; one that has ended is in the cell's log");
    else if (file < 0)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot read the log: %s", g_strerror(errno));
    if (file < 0)
        return NULL;
    LogReader *reader = g_new(LogReader, 1);
    *reader = (LogReader){.store = store, .cell = cell, .size = lseek(file, 0, SEEK_END), .file = file};
    return reader;
}

void log_reader_free(LogReader *reader)
{
    if (reader->file >= 0)
        close(reader->file);
    g_free(reader->chunk);
    g_free(reader);
}

gint64 log_reader_size(const LogReader *reader)
{
    return reader->size;
}

gboolean log_reader_has_expired(const LogReader *reader)
{
    return reader->expired;
}

static gboolean load_chunk(LogReader *reader, gint64 number, GError **error)
{
    if (!reader->chunk)
        reader->chunk = g_malloc(CHUNK_BYTES);
    g_autoptr(Transaction) transaction = transaction_read(reader->store);
    sqlite3_stmt *row = sql_query(transaction, "SELECT data FROM log_chunks WHERE cell = ? AND number = ?",
                                  "ii", reader->cell, number);
    gsize expected = MIN(CHUNK_BYTES, reader->size - number * CHUNK_BYTES);
    if (!sql_next(transaction, row) ||
        ZSTD_decompress(reader->chunk, CHUNK_BYTES, sqlite3_column_blob(row, 0),
                        sqlite3_column_bytes(row, 0)) != expected)
        transaction_fail(transaction, HEDDLE_ERROR_INTERNAL, "the stored log is damaged");
    reader->chunk_number = transaction_finish(transaction, error) ? number : -1;
    return reader->chunk_number >= 0;
}

gssize log_reader_read(LogReader *reader, gint64 offset, char *buffer, gsize length, GError **error)
{
    if (offset >= reader->size)
        return 0;
    length = MIN(length, (gsize)(reader->size - offset));
    if (reader->file >= 0) {
        gssize got = pread(reader->file, buffer, length, offset);
        if (got < 0)
            heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot read the log: %s", g_strerror(errno));
        return got;
    }
    if (offset / CHUNK_BYTES != reader->chunk_number && !load_chunk(reader, offset / CHUNK_BYTES, error))
        return -1;
    length = MIN(length, (gsize)(CHUNK_BYTES - offset % CHUNK_BYTES));
    memcpy(buffer, reader->chunk + offset % CHUNK_BYTES, length);
    return (gssize)length;
}

static gboolean archive_from(LogReader *reader, gint64 first, GError **error)
{
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree char *plain = g_malloc(CHUNK_BYTES);
    gint64 offset = first * CHUNK_BYTES;
    for (; chunks->len < CHUNKS_PER_TRANSACTION && offset < reader->size; offset += CHUNK_BYTES) {
        gssize length = log_reader_read(reader, offset, plain, CHUNK_BYTES, error);
        if (length < 0)
            return FALSE;
        char *packed = g_malloc(ZSTD_compressBound(length));
        gsize size = ZSTD_compress(packed, ZSTD_compressBound(length), plain, length, COMPRESSION_LEVEL);
        g_ptr_array_add(chunks, g_bytes_new_take(packed, size));
    }

    g_autoptr(Transaction) transaction = transaction_write(reader->store);
    EACH (GBytes, chunk, chunks)
        sql_run(transaction, "REPLACE INTO log_chunks (cell, number, data) VALUES (?, ?, ?)", "iib",
                reader->cell, first++, chunk);
    if (offset >= reader->size)
        sql_run(transaction, "UPDATE cells SET log_size = ? WHERE id = ?", "ii", reader->size, reader->cell);
    return transaction_finish(transaction, error);
}

gboolean store_archive_log(Store *store, gint64 cell, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT state IN ('queued', 'running') FROM cells WHERE id = ?", "i", cell);
    gboolean exists = sql_next(transaction, row);
    gboolean growing = exists && sqlite3_column_int(row, 0);
    g_autoptr(LogReader) reader =
        transaction_finish(transaction, error) ? log_reader_open(store, cell, error) : NULL;
    if (!reader)
        return FALSE;
    if (growing || reader->file < 0)
        return TRUE;

    for (gint64 first = 0; exists && first * CHUNK_BYTES < reader->size; first += CHUNKS_PER_TRANSACTION)
        if (!archive_from(reader, first, error))
            return FALSE;
    g_autofree char *path = store_spool_path(store, cell);
    unlink(path);
    return TRUE;
}

gboolean store_expire_log(Store *store, gint64 cell, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sql_delete_in_bulk(transaction, "DELETE FROM log_chunks WHERE cell = ?", cell);
    kernels_remove(transaction, cell);
    benchmarks_remove_results(transaction, cell);
    sql_run(transaction, "UPDATE cells SET log_size = 0, log_expired = TRUE WHERE id = ?", "i", cell);
    return transaction_finish(transaction, error);
}
