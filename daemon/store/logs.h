/* Stores a cell's log: as a file in the spool while it grows, and then as zstd chunks in the database. */
#pragma once

#include "daemon/store/store.h"

/* The file that a job writes to. The caller frees it. */
char *store_spool_path(const Store *store, gint64 cell);
/* While a fetch runs, a symbolic link here leads to its log. `cell` is the one whose toolchain it uses. The
 * caller frees the path. */
char *store_fetch_log_path(const Store *store, gint64 cell);
/* The gint64 ids of the cells that have a file in the spool. */
GArray *store_list_spool(const Store *store);

/* If the cell has ended, moves its log from the spool to the database, a few chunks in each transaction. */
gboolean store_archive_log(Store *store, gint64 cell, GError **error);

/* Removes a log that is in the database. It then reads as empty. */
gboolean store_expire_log(Store *store, gint64 cell, GError **error);

/* Reads a log as it was when it was opened, from the spool or the database. It holds no transaction between
 * reads. */
typedef struct LogReader LogReader;

LogReader *log_reader_open(Store *store, gint64 cell, GError **error);
/* The log of the fetch that is running with the cell's toolchain. */
LogReader *log_reader_open_fetch(Store *store, gint64 cell, GError **error);
void log_reader_free(LogReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogReader, log_reader_free)

gint64 log_reader_size(const LogReader *reader);
gboolean log_reader_has_expired(const LogReader *reader);
/* Returns how many bytes it read, which may be fewer than asked for: 0 at the end, and -1 on an error. */
gssize log_reader_read(LogReader *reader, gint64 offset, char *buffer, gsize length, GError **error);
