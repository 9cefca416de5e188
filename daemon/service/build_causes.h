/* Finds a build's causes. A re-run of chosen cells or a bisect's build has only a part of the matrix, so
 * where its causes strike also depends on other builds. */
#pragma once

#include "daemon/store/transaction.h"

/* Returns the Causes of the build's Cells. The caller owns the list. */
GPtrArray *build_causes_find(Store *store, gint64 build, const GPtrArray *cells, GError **error);
