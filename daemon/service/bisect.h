/* Starts bisects and runs them. Each build of a bisect is queued in the transaction that ends the previous
 * build, so a bisect goes on after a restart. */
#pragma once

#include "daemon/service/history.h"

/* These two return the bisect's id, or 0. */

/* If the regression is being bisected already, that bisect is returned, and leaves the background. */
gint64 bisect_start_over_commits(Store *store, gint64 regression, GError **error);
/* Bisects `regression` or, if that is 0, the cell's first failure. `values` are canonical, in any order. The
 * cell's own value is added to them, and with `matrix_too` also the values of the cell's build. */
gint64 bisect_start_along_axis(Store *store, gint64 regression, const Cell *cell, const char *axis,
                               const GPtrArray *values, gboolean matrix_too, GError **error);

/* Starts a background bisect of the oldest regression that is due for one, if the project wants that. */
void bisect_start_if_due(History *history);
/* Takes the verdict of a build that has ended, and queues the next build. Returns FALSE if the build does not
 * belong to a bisect. */
gboolean bisect_finish_probe(History *history, gint64 build, gboolean cancelled);
