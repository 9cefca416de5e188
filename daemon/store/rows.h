/* Reads the rows and columns of a SQL statement into structs and strings. */
#pragma once

#include "daemon/store/sql.h"

/* sql_all calls `read` for each row, and sql_one for the first. With no row, sql_one fails the transaction as
 * not found. */
typedef gpointer (*RowReader)(sqlite3_stmt *row);
GPtrArray *sql_all(Transaction *transaction, sqlite3_stmt *rows, RowReader read, GDestroyNotify free_item);
gpointer sql_one(Transaction *transaction, sqlite3_stmt *rows, RowReader read, const char *what);

/* Returns the row's first column. */
gpointer row_text(sqlite3_stmt *row);

/* The first column of the first row, or 0 with no row. */
gint64 sql_number(Transaction *transaction, sqlite3_stmt *rows);
/* The same as text, or NULL. The caller frees it. */
char *sql_text(Transaction *transaction, sqlite3_stmt *rows);
/* The first column of every row, as gint64. */
GArray *sql_ids(Transaction *transaction, sqlite3_stmt *rows);

/* These return NULL for SQL's NULL. The caller owns the results. */
char *column_text(sqlite3_stmt *row, int column);
json_t *column_json(sqlite3_stmt *row, int column);
/* Borrowed from the row. */
const char *column_peek(sqlite3_stmt *row, int column);
/* The value of an enum that is stored by name. */
int column_name(sqlite3_stmt *row, int column, const char *const *names);
