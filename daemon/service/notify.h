/* Queues notifications about regressions for a project's listeners. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/notification_rules.h"

/* Call this in the transaction that saves the regression, so that no change is committed without its
 * notifications. */
void notify_regression_change(Transaction *transaction, gint64 project, gint64 regression,
                              const RegressionChange *change);
