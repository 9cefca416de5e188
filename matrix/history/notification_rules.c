#include "matrix/history/notification_rules.h"

gboolean notification_is_due(const RegressionChange *change)
{
    return !change->inherited && change->was_open != (change->state == REGRESSION_OPEN);
}
