/* Bisects. Each of their builds is queued in the transaction that ends the one before, so they go on after a
 * restart. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/cell.h"

/* These return the new bisect's id, or 0. */
gint64 store_bisect_commits(Store *store, gint64 regression, GError **error);
/* For `regression` or, if that is 0, for the cell's first failure. `values` are canonical, in any order; the
 * cell's own is added to them, and with `matrix_too` those of its build. */
gint64 store_bisect_axis(Store *store, gint64 regression, const Cell *cell, const char *axis,
                         const GPtrArray *values, gboolean matrix_too, GError **error);

/* NULL or 0 leaves a member out. */
typedef struct {
    gint64 id;
    gint64 project;
    gint64 regression;
    const char *state;
} BisectFilter;

/* Of json_t, as the API shows them. */
GPtrArray *store_list_bisects(Store *store, const BisectFilter *filter, Visibility visibility,
                              const Page *page, GError **error);
json_t *store_find_bisect(Store *store, gint64 id, Visibility visibility, GError **error);
