#include "daemon/store/rows.h"

GPtrArray *sql_all(Transaction *transaction, sqlite3_stmt *rows, RowReader read, GDestroyNotify free_item)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(free_item);
    while (sql_next(transaction, rows))
        g_ptr_array_add(items, read(rows));
    return items;
}

gpointer sql_one(Transaction *transaction, sqlite3_stmt *rows, RowReader read, const char *what)
{
    if (sql_next(transaction, rows))
        return read(rows);
    transaction_fail(transaction, HEDDLE_ERROR_NOT_FOUND, "there is no such %s", what);
    return NULL;
}

gint64 sql_number(Transaction *transaction, sqlite3_stmt *rows)
{
    return sql_next(transaction, rows) ? sqlite3_column_int64(rows, 0) : 0;
}

char *sql_text(Transaction *transaction, sqlite3_stmt *rows)
{
    return sql_next(transaction, rows) ? column_text(rows, 0) : NULL;
}

GArray *sql_ids(Transaction *transaction, sqlite3_stmt *rows)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    while (sql_next(transaction, rows))
        g_array_append_vals(ids, &(gint64){sqlite3_column_int64(rows, 0)}, 1);
    return ids;
}

gpointer row_text(sqlite3_stmt *row)
{
    return column_text(row, 0);
}

const char *column_peek(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

char *column_text(sqlite3_stmt *row, int column)
{
    return g_strdup(column_peek(row, column));
}

json_t *column_json(sqlite3_stmt *row, int column)
{
    const char *text = column_peek(row, column);
    return text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

int column_name(sqlite3_stmt *row, int column, const char *const *names)
{
    return decode_name(names, column_peek(row, column), 0);
}
