/* Queues a build because someone asked: a new build, a re-run, or a fork's build that is approved. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/model/build_request.h"

/* Returns the new build's id, or 0. */
gint64 trigger_queue_build(Store *store, gint64 project, const BuildRequest *request, GError **error);
/* Queues the same commit again, with the cells whose Axes are in `cells`. If `cells` is empty, the whole
 * matrix or tier is built. Returns the new build's id, or 0. */
gint64 trigger_rerun(Store *store, gint64 id, GPtrArray *cells, GError **error);
/* Queues a build that awaits approval. Any other build gives a HEDDLE_ERROR_CONFLICT. `approver` is a token's
 * name. */
gboolean trigger_approve(Store *store, gint64 id, const char *approver, GError **error);

gboolean trigger_queue_is_full(Transaction *transaction);
