/* Adds a finished cell's tests to their history, and finds the flaky ones. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/manifest.h"

/* If the cell passed or failed, adds its tests to the history. A test is marked as flaky, in the history and
 * in the outcome, if it had a different result in another build of the same inputs. Then cuts the outcome's
 * list to TESTS_LISTED. */
gboolean record_tests(Store *store, gint64 project, gint64 cell, Outcome *outcome, const Manifest *manifest,
                      GError **error);
