/* Prints text in aligned columns. */
#pragma once

#include "daemon/cli/output.h"

typedef struct Table Table;

Table *table_new(void);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_start_row(Table *table);
/* Adds an entry to the current row. A NULL `text` leaves the entry empty. `colour` may be NULL. */
void table_add(Table *table, const char *text, const char *colour);
/* Adds a whole row of headings. The arguments end with NULL. */
void table_add_headings(Table *table, ...) G_GNUC_NULL_TERMINATED;
void table_print(const Table *table);
