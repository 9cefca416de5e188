#include "daemon/cli/table.h"

#include "matrix/model/each.h"

#include <stdio.h>

#define GAP 2

typedef struct {
    char *text;
    const char *colour;
} TableEntry;

struct Table {
    GPtrArray *rows; /* each a GPtrArray of TableEntry */
    GArray *widths;
};

static void entry_free(TableEntry *entry)
{
    g_free(entry->text);
    g_free(entry);
}

Table *table_new(void)
{
    Table *table = g_new(Table, 1);
    *table = (Table){g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                     g_array_new(FALSE, TRUE, sizeof(glong))};
    return table;
}

void table_free(Table *table)
{
    g_ptr_array_unref(table->rows);
    g_array_unref(table->widths);
    g_free(table);
}

void table_start_row(Table *table)
{
    g_ptr_array_add(table->rows, g_ptr_array_new_with_free_func((GDestroyNotify)entry_free));
}

void table_add(Table *table, const char *text, const char *colour)
{
    GPtrArray *row = table->rows->pdata[table->rows->len - 1];
    TableEntry *entry = g_new(TableEntry, 1);
    *entry = (TableEntry){g_strdelimit(cli_printable(text), "\t\n", ' '), colour};
    g_array_set_size(table->widths, MAX(table->widths->len, row->len + 1));
    glong *width = &g_array_index(table->widths, glong, row->len);
    *width = MAX(*width, g_utf8_strlen(entry->text, -1));
    g_ptr_array_add(row, entry);
}

void table_add_headings(Table *table, ...)
{
    table_start_row(table);
    va_list headings;
    va_start(headings, table);
    for (const char *heading; (heading = va_arg(headings, const char *));)
        table_add(table, heading, COLOUR_STRONG);
    va_end(headings);
}

void table_print(const Table *table)
{
    EACH (const GPtrArray, row, table->rows) {
        glong padding = 0; /* spaces, which are printed only if something follows them */
        for (guint column = 0; column < row->len; column++) {
            const TableEntry *entry = row->pdata[column];
            if (*entry->text) {
                printf("%*s", (int)padding, "");
                print_coloured(entry->colour, "%s", entry->text);
                padding = 0;
            }
            padding += g_array_index(table->widths, glong, column) + GAP - g_utf8_strlen(entry->text, -1);
        }
        putchar('\n');
    }
}
