#include "matrix/history/notification_rules.h"

gboolean notification_is_due(const RegressionChange *change)
{
    return change->was_open ? change->state != REGRESSION_OPEN && !change->inherited
                            : change->state == REGRESSION_OPEN;
}
