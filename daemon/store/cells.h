/* Reads cells. What is out of sight is not found. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/cell.h"

/* NULL or 0 leaves a member out. */
typedef struct {
    gint64 project;
    gint64 build;
    const char *state;
    const json_t *axes; /* values that it must have, by axis */
} CellFilter;

GPtrArray *store_list_cells(Store *store, const CellFilter *filter, Visibility visibility, const Page *page,
                            GError **error);
Cell *store_find_cell(Store *store, gint64 id, Visibility visibility, GError **error);
/* Its CellState, or -1 if it cannot be found. */
int store_find_cell_state(Store *store, gint64 id, Visibility visibility);
/* Whoever may see the cell may see this. */
json_t *store_find_manifest(Store *store, gint64 cell, GError **error);
