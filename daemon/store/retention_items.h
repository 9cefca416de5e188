/* Reads what retention needs from the database: the size and age of each item, and the branches. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/history/retention_rules.h"

/* A branch that has a build with results. */
typedef struct {
    gint64 project;
    char *ref; /* in full */
} BuiltBranch;

/* Returns a list of BuiltBranch, over all projects. */
GPtrArray *store_list_built_branches(Store *store, GError **error);

/* The `time` of an item whose cell has not ended. */
#define CELL_NOT_ENDED G_MAXINT64

/* Returns a RetentionItem for each log that is in the database. Its `time` is when the cell ended. */
GArray *store_list_logs(Store *store, GError **error);
/* The same for each cell that has test runs. */
GArray *store_list_cells_with_test_runs(Store *store, GError **error);
/* Sets each item's `time` to when the cell with the item's id ended, or to 0 if that cell is gone. */
gboolean store_fill_cell_times(Store *store, GArray *items, GError **error);
