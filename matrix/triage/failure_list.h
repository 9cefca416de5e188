/* Puts what a log's ledger and roster hold into one list of failures. */
#pragma once

#include "matrix/triage/finding_set.h"
#include "matrix/triage/test_tracker.h"

/* Root cause first, and empty if nothing stands. `axes` may be NULL. The caller owns the Failures. */
GPtrArray *failure_list_make(FindingSet *finding_set, TestTracker *test_tracker, const Axes *axes,
                             gboolean log_failed, gint64 last_line);
