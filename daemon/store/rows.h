/* Reads the rows and columns of a SQL statement into structs, JSON and strings. */
#pragma once

#include "daemon/store/sql.h"

/* sql_all calls `read` for each row, and sql_one for the first. With no row, sql_one fails the transaction as
 * not found. */
typedef gpointer (*RowReader)(sqlite3_stmt *row);
GPtrArray *sql_all(Transaction *transaction, sqlite3_stmt *rows, RowReader read, GDestroyNotify free_item);
gpointer sql_one(Transaction *transaction, sqlite3_stmt *rows, RowReader read, const char *what);

/* Returns the row as an object with a member for each column. A column named 'NAME:json', 'NAME:bool' or
 * 'NAME:time' is converted to that type, and its member is NAME. */
gpointer row_to_json(sqlite3_stmt *row);
/* Returns the row's first column. */
gpointer row_text(sqlite3_stmt *row);
/* Every row, by row_to_json. */
json_t *sql_array(Transaction *transaction, sqlite3_stmt *rows);
/* Returns every row as a list of json_t, and finishes the transaction. */
GPtrArray *sql_finish_list(Transaction *transaction, sqlite3_stmt *rows, GError **error);

/* The Page that finds one item with its list's statement. The statement must also have a lower bound on the
 * ids. */
Page page_of_one(gint64 id);
/* Takes the first item out of the list, or fails as not found. `list` is NULL if the error is already set. */
json_t *list_take_one(GPtrArray *list, const char *what, GError **error);

/* The first column of the first row, or 0 with no row. */
gint64 sql_number(Transaction *transaction, sqlite3_stmt *rows);

/* These return NULL for SQL's NULL. The caller owns the results. */
char *column_text(sqlite3_stmt *row, int column);
json_t *column_json(sqlite3_stmt *row, int column);
/* Borrowed from the row. */
const char *column_peek(sqlite3_stmt *row, int column);
/* The value of an enum that is stored by name. */
int column_name(sqlite3_stmt *row, int column, const char *const *names);
