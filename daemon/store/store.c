#include "daemon/store/connection.h"
#include "daemon/store/rows.h"
#include "daemon/store/secret_erasure.h"
#include "matrix/model/axis_range.h"
#include "matrix/model/text.h"
#include "runners/job/workspace.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

#define READERS 4
#define PAGES_SHRUNK_AT_ONCE 1000
#define MIGRATIONS "/heddle/migrations/"
#define NEW_SCHEMA "schema.sql"
/* The view takes the table's place in every query of a reader, and with a project goes all that joins it. */
#define HIDE_DELETED_PROJECTS "CREATE TEMP VIEW projects AS SELECT * FROM main.projects WHERE NOT deleted;"

struct Store {
    char *folder;
    char *path;
    StoreMode store_mode;
    /* SQLite 3.40 has a race between one connection's checkpoint and another's write, so only one connection
     * writes. */
    DbConnection *writer;
    GAsyncQueue *idle_readers;
    /* Writers are served in order. Otherwise a thread that writes again and again could keep the others out.
     */
    GMutex turn_lock;
    GCond turn_changed;
    guint next_turn, present_turn;
};

static void finalize(gpointer statement)
{
    sqlite3_finalize(statement);
}

static void connection_free(DbConnection *connection)
{
    g_clear_handle_id(&connection->erasure_timer, g_source_remove);
    g_hash_table_unref(connection->statements);
    sqlite3_close(connection->handle);
    g_free(connection);
}

static gboolean fail_to_open(const Store *store, const DbConnection *connection, GError **error)
{
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot open %s: %s", store->path,
                       sqlite3_errmsg(connection->handle));
}

/* The SQL function in_range(AXIS, RANGE, VALUE). */
static void in_range(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    const char *axis = (const char *)sqlite3_value_text(arguments[0]);
    const char *range = (const char *)sqlite3_value_text(arguments[1]);
    const char *value = (const char *)sqlite3_value_text(arguments[2]);
    sqlite3_result_int(context, axis && range && value && axis_range_holds(axis, range, value));
}

static DbConnection *connect_to(Store *store, gboolean writing, GError **error)
{
    DbConnection *connection = g_new0(DbConnection, 1);
    connection->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    if (writing)
        store->writer = connection;
    else
        g_async_queue_push(store->idle_readers, connection);
    int mode = store->store_mode == STORE_READ_ONLY ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    if (sqlite3_open_v2(store->path, &connection->handle, mode | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK &&
        sqlite3_busy_timeout(connection->handle, BUSY_TIMEOUT_MS) == SQLITE_OK &&
        sqlite3_create_function(connection->handle, "in_range", 3, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                in_range, NULL, NULL) == SQLITE_OK)
        return connection;
    fail_to_open(store, connection, error);
    return NULL;
}

static gboolean configure(const Store *store, DbConnection *connection, const char *settings, GError **error)
{
    return sqlite3_exec(connection->handle, settings, NULL, NULL, NULL) == SQLITE_OK ||
           fail_to_open(store, connection, error);
}

DbConnection *store_acquire_connection(Store *store, gboolean writing)
{
    if (!writing)
        return g_async_queue_pop(store->idle_readers);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->turn_lock);
    for (guint turn = store->next_turn++; turn != store->present_turn;)
        g_cond_wait(&store->turn_changed, &store->turn_lock);
    return store->writer;
}

void store_release_connection(Store *store, DbConnection *connection)
{
    if (connection != store->writer) {
        g_async_queue_push_front(store->idle_readers, connection);
        return;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->turn_lock);
    store->present_turn++;
    g_cond_broadcast(&store->turn_changed);
}

/* In order. Their names begin with their numbers. */
static GStrv list_migrations(void)
{
    g_auto(GStrv) names = g_resources_enumerate_children(MIGRATIONS, 0, NULL);
    text_sort(names, g_strv_length(names));
    g_autoptr(GStrvBuilder) migrations = g_strv_builder_new();
    for (GStrv name = names; *name; name++)
        if (g_ascii_isdigit(**name))
            g_strv_builder_add(migrations, *name);
    return g_strv_builder_end(migrations);
}

/* The number of migrations that the database has had, or -1. Read this before setting any PRAGMA, since even
 * a PRAGMA can write to the file. */
static int read_version(const Store *store, DbConnection *connection, GError **error)
{
    sqlite3_stmt *row = NULL;
    gboolean read =
        (sqlite3_prepare_v2(connection->handle, "PRAGMA user_version", -1, &row, NULL) == SQLITE_OK &&
         sqlite3_step(row) == SQLITE_ROW) ||
        fail_to_open(store, connection, error);
    guint version = sqlite3_column_int(row, 0);
    sqlite3_finalize(row);
    g_auto(GStrv) known = list_migrations();
    if (!read || version <= g_strv_length(known))
        return read ? (int)version : -1;
    sqlite3_db_config(connection->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                "%s was written by a newer Heddle, and is left as it is; upgrade to open it", store->path);
    return -1;
}

static void run_script(Transaction *transaction, const char *name)
{
    g_autofree char *path = g_strconcat(MIGRATIONS, name, NULL);
    g_autoptr(GBytes) script = g_resources_lookup_data(path, 0, NULL);
    sql_script(transaction, g_bytes_get_data(script, NULL));
}

/* Returns the version that the new tables have. */
static int create_schema(Transaction *transaction)
{
    run_script(transaction, NEW_SCHEMA);
    sqlite3_stmt *row = sql_query(transaction, "PRAGMA user_version", "");
    int version = (int)sql_number(transaction, row);
    /* A migration cannot drop anything while a statement is open. */
    sqlite3_reset(row);
    return version;
}

static gboolean migrate(Store *store, int version, GError **error)
{
    g_auto(GStrv) names = list_migrations();
    g_autoptr(Transaction) transaction = transaction_write(store);
    if (version == 0)
        version = create_schema(transaction);
    for (; names[version]; version++) {
        g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", version + 1);
        run_script(transaction, names[version]);
        sql_script(transaction, stamp);
    }
    return transaction_finish(transaction, error);
}

static gboolean open_to_write(Store *store, GError **error)
{
    g_autofree char *logs = g_build_filename(store->folder, "logs", NULL);
    if (!workspace_make_folder(logs, error))
        return FALSE;
    /* The database holds credentials. SQLite gives its other files the same mode. */
    if (!g_file_test(store->path, G_FILE_TEST_EXISTS) &&
        !g_file_set_contents_full(store->path, "", 0, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error))
        return FALSE;
    int version = connect_to(store, TRUE, error) ? read_version(store, store->writer, error) : -1;
    g_autofree char *settings =
        g_strconcat("PRAGMA synchronous = ", store->store_mode == STORE_DURABLE ? "FULL;" : "OFF;",
                    version == 0 ? "PRAGMA auto_vacuum = INCREMENTAL;" : "",
                    "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;"
                    "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216",
                    NULL);
    if (version < 0 || !configure(store, store->writer, settings, error) || !migrate(store, version, error))
        return FALSE;
    store->writer->durable = store->store_mode == STORE_DURABLE;
    /* The last daemon may have been killed before it had erased a deleted secret. */
    store_erase_deleted(store);
    for (int i = 0; i < READERS; i++) {
        DbConnection *reader = connect_to(store, FALSE, error);
        if (!reader || !configure(store, reader, HIDE_DELETED_PROJECTS "PRAGMA query_only = ON", error))
            return FALSE;
    }
    return TRUE;
}

static gboolean open_to_read(Store *store, GError **error)
{
    if (access(store->path, F_OK) != 0 && errno == ENOENT)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "no daemon has run in %s; set HEDDLE_HOME to the daemon's home, on its machine",
                           store->folder);
    DbConnection *reader = connect_to(store, FALSE, error);
    return reader && read_version(store, reader, error) >= 0;
}

Store *store_open(const char *folder, StoreMode store_mode, GError **error)
{
    g_autoptr(Store) store = g_new(Store, 1);
    *store = (Store){
        .folder = g_strdup(folder),
        .path = g_build_filename(folder, DATABASE_FILE, NULL),
        .store_mode = store_mode,
        .idle_readers = g_async_queue_new_full((GDestroyNotify)connection_free),
    };
    g_mutex_init(&store->turn_lock);
    g_cond_init(&store->turn_changed);
    gboolean opened =
        store_mode == STORE_READ_ONLY ? open_to_read(store, error) : open_to_write(store, error);
    return opened ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store)
{
    g_async_queue_unref(store->idle_readers);
    g_clear_pointer(&store->writer, connection_free);
    g_mutex_clear(&store->turn_lock);
    g_cond_clear(&store->turn_changed);
    if (store->store_mode == STORE_TEMPORARY)
        g_unlink(store->path);
    g_free(store->folder);
    g_free(store->path);
    g_free(store);
}

const char *store_folder(const Store *store)
{
    return store->folder;
}

char *store_artifacts_folder(const Store *store, gint64 cell)
{
    return g_strdup_printf("%s/artifacts/%" G_GINT64_FORMAT, store->folder, cell);
}

char *store_work_folder(const Store *store)
{
    return g_build_filename(store->folder, WORK_FOLDER, NULL);
}

gint64 store_size(Store *store)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    return sql_number(
        transaction,
        sql_query(transaction, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", ""));
}

gint64 store_heap_bytes(void)
{
    return sqlite3_memory_used();
}

gboolean store_shrink(Store *store, const int *stop, GError **error)
{
    for (gint64 before = G_MAXINT64; !g_atomic_int_get(stop);) {
        g_autoptr(Transaction) transaction = transaction_write(store);
        sql_script(transaction, "PRAGMA incremental_vacuum(" G_STRINGIFY(PAGES_SHRUNK_AT_ONCE) ")");
        gint64 unused = sql_number(transaction, sql_query(transaction, "PRAGMA freelist_count", ""));
        if (!transaction_finish(transaction, error))
            return FALSE;
        if (unused == 0 || unused >= before)
            break;
        before = unused;
    }
    return TRUE;
}
