/* Compares a build or a cell with others. The results are JSON, as the API shows it. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/cell.h"

/* Anyone who may see both builds may see the comparison. If `base` is 0, it is the nearest ancestor that has
 * been built. */
json_t *store_compare_builds(Store *store, gint64 head, gint64 base, GError **error);

/* Finds the passing cells nearest to a failed cell: one in the same build, and one in an earlier build. */
json_t *store_find_nearest(Store *store, const Cell *cell, GError **error);
