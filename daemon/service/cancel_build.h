/* Cancels a build. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/build_summary.h"

/* Asks the scheduler to stop the build. A finished build gives a HEDDLE_ERROR_CONFLICT. */
gboolean build_cancel(Store *store, gint64 id, const char *reason, GError **error);
/* The same, as part of another transaction, for a build that has not finished. */
void build_cancel_unfinished(Transaction *transaction, const BuildSummary *build, const char *reason);
