/* How the store's own files run statements. Nothing outside daemon/store/ includes this. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/model/json_codec.h"

#include <sqlite3.h>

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
int sql_delete_in_bulk(Transaction *transaction, const char *sql, gint64 id);
gint64 sql_inserted_id(const Transaction *transaction);
/* Several statements with no parameters. */
void sql_script(Transaction *transaction, const char *script);
