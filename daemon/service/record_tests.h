/* Adds a finished cell's tests to their history, and finds the flaky ones. */
#pragma once

#include "daemon/store/store.h"
#include "runners/job/job.h"

/* If the cell passed or failed, adds its tests to the history, in place of those of an earlier attempt. A
 * test is marked as flaky, in the history and in the outcome, if it had a different result in another build
 * of the same inputs. Then leaves in the outcome the TESTS_LISTED tests that the cell lists.
 *
 * A long list takes many short transactions, and is never in memory as a whole. */
gboolean record_tests(Store *store, gint64 project, gint64 cell, JobResult *result, GError **error);
