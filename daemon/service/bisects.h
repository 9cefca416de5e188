/* Starts and lists bisects. Each build of a bisect is queued in the transaction that ends the previous build,
 * so a bisect goes on after a restart. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/cell.h"

/* These return the new bisect's id, or 0. */
gint64 store_bisect_commits(Store *store, gint64 regression, GError **error);
/* Bisects `regression` or, if that is 0, the cell's first failure. `values` are canonical, in any order. The
 * cell's own value is added to them, and with `matrix_too` also the values of the cell's build. */
gint64 store_bisect_axis(Store *store, gint64 regression, const Cell *cell, const char *axis,
                         const GPtrArray *values, gboolean matrix_too, GError **error);

/* A member that is NULL or 0 does not filter. */
typedef struct {
    gint64 id;
    gint64 project;
    gint64 regression;
    const char *state;
} BisectFilter;

/* Returns a list of json_t, as the API shows them. */
GPtrArray *store_list_bisects(Store *store, const BisectFilter *filter, Visibility visibility,
                              const Page *page, GError **error);
json_t *store_find_bisect(Store *store, gint64 id, Visibility visibility, GError **error);
