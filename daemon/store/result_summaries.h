/* ResultSummaries. Builds with the same results share one row. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/result_summary.h"

/* Returns the id of the project's equal summary, which is inserted if there is none. */
gint64 result_summaries_intern(Transaction *transaction, gint64 project, const ResultSummary *summary);
/* With no such row, the summary has no cells. The caller owns it. */
ResultSummary *result_summaries_find(Transaction *transaction, gint64 id);
