#include "daemon/service/notify.h"

#include "daemon/store/outbox.h"

void notify_regression_change(Transaction *transaction, gint64 project, gint64 regression,
                              const RegressionChange *change)
{
    if (notification_is_due(change))
        outbox_insert_notifications(transaction, project, regression, REGRESSION_STATE_NAMES[change->state]);
}
