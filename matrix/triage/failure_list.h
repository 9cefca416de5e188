/* Merges the findings of a log's tests, and the findings outside tests, into one list of failures. */
#pragma once

#include "matrix/triage/finding_set.h"
#include "matrix/triage/test_tracker.h"

/* Returns the Failures, root cause first, or an empty list. `axes` may be NULL. The caller owns the
 * Failures. */
GPtrArray *failure_list_make(FindingSet *finding_set, TestTracker *test_tracker, const Axes *axes,
                             gboolean log_failed, gint64 last_line);
