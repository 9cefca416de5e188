/* Queues commit statuses and comments for a project's forge, and notifications about regressions for its
 * listeners. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/notification_rules.h"

/* Call this in each transaction that changes a build's state or commit, after the change. The status is put
 * into words only when it is sent, so an older state cannot follow a newer one. */
void notify_build_change(Transaction *transaction, gint64 build);
/* Notes that a fork on GitLab takes no status from the project's token. Its merge request's comment then
 * tells of every state. */
gboolean notify_status_refused(Store *store, gint64 project, const char *ref, GError **error);

/* Call this in the transaction that saves the regression, so that no change is committed without its
 * notifications. */
void notify_regression_change(Transaction *transaction, const Regression *regression,
                              const RegressionChange *change);
/* Put these two around work that may change many regressions, so that those share notifications. */
gint64 notify_begin_group(Transaction *transaction);
void notify_end_group(Transaction *transaction, gint64 begun);

/* Returns the first regression that a waiting notification tells of, and appends the gint64 ids of all to
 * `ids`. Leaves out those that are gone or no longer wanted. Returns NULL, with no error, if none is left. */
Regression *notify_find_regressions(Store *store, gint64 message, GArray *ids, GError **error);
