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
/* The regression that a waiting notification tells of. Returns NULL, with no error, if the notification is no
 * longer wanted. */
Regression *notify_find_regression(Store *store, gint64 id, GError **error);
