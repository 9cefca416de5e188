/* How the store's own files talk to SQLite. After the first error, every statement of a transaction does
 * nothing and gives no row, so a function runs straight through and checks once, at transaction_finish. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/json_codec.h"

#include <sqlite3.h>

typedef struct Transaction Transaction;

/* Reading sees one moment, and waits for nobody. Writers take turns on one connection. */
Transaction *transaction_read(Store *store);
Transaction *transaction_write(Store *store);
/* For what is simply done again if a power cut loses it, so that the commit need not wait for the disk. It
 * survives a kill, and reaches the disk no later than the next ordinary write. */
Transaction *transaction_write_progress(Store *store);
/* Commits, or reports the first error. */
gboolean transaction_finish(Transaction *transaction, GError **error);
/* Rolls back whatever was not finished. */
void transaction_free(Transaction *transaction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transaction, transaction_free)

/* `sql` is a string literal, and is prepared once. Each parameter has a letter in `types`:
 *   i  gint64                          n  gint64, with 0 as NULL        d  int or gboolean
 *   t  const char *, or NULL           b  GBytes *
 *   j  json_t *, or NULL, which is taken over
 * The rows last until the same statement is used again. */
sqlite3_stmt *sql_query(Transaction *transaction, const char *sql, const char *types, ...);
gboolean sql_next(Transaction *transaction, sqlite3_stmt *rows);
/* Returns how many rows it changed. */
int sql_run(Transaction *transaction, const char *sql, const char *types, ...);
/* Runs a deletion by one id, of many rows that hold no secret, without writing zeroes over their pages. */
void sql_delete_in_bulk(Transaction *transaction, const char *sql, gint64 id);
gint64 sql_inserted_id(const Transaction *transaction);
/* Several statements with no parameters. */
void sql_script(Transaction *transaction, const char *script);

/* Makes this the transaction's error, unless it has one. */
void transaction_fail(Transaction *transaction, HeddleError code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
