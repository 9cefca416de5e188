/* Finds the commit that a cell's benchmarks are measured against. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/cell.h"

/* Returns a full commit hash. Without one it sets `reason`, a sentence, or else `error`. `merge_base` is that
 * of Prepared, and may be NULL. The caller frees both texts. */
char *benchmark_base_choose(Store *store, gint64 build, const Cell *cell, const char *merge_base,
                            char **reason, GError **error);
