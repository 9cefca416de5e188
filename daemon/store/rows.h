/* What a statement's rows and their columns are read into. */
#pragma once

#include "daemon/store/sql.h"

/* What `read` makes of each row, or of the first. With no row, sql_one fails the transaction as not found. */
typedef gpointer (*RowReader)(sqlite3_stmt *row);
GPtrArray *sql_all(Transaction *transaction, sqlite3_stmt *rows, RowReader read, GDestroyNotify free_item);
gpointer sql_one(Transaction *transaction, sqlite3_stmt *rows, RowReader read, const char *what);

/* A row as an object with a member for each column. One named 'NAME:json', 'NAME:bool' or 'NAME:time' is
 * shown so, as NAME. */
gpointer row_to_json(sqlite3_stmt *row);
/* Its first column. */
gpointer row_text(sqlite3_stmt *row);
/* Every row, by row_to_json. */
json_t *sql_array(Transaction *transaction, sqlite3_stmt *rows);
/* The same as a list of json_t, and the end of the transaction. */
GPtrArray *sql_finish_list(Transaction *transaction, sqlite3_stmt *rows, GError **error);

/* For finding one item with the statement of its list, which also bounds the ids from below. */
Page page_of_one(gint64 id);
/* `list` may be NULL, with the error set. */
json_t *list_take_one(GPtrArray *list, const char *what, GError **error);

/* The first column of the first row, or 0 with no row. */
gint64 sql_number(Transaction *transaction, sqlite3_stmt *rows);

/* NULL for NULL. The caller owns what they return. */
char *column_text(sqlite3_stmt *row, int column);
json_t *column_json(sqlite3_stmt *row, int column);
/* Borrowed from the row. */
const char *column_peek(sqlite3_stmt *row, int column);
/* The value of an enum that is stored by name. */
int column_name(sqlite3_stmt *row, int column, const char *const *names);
