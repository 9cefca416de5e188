/* Acts on an event from a webhook, a poll or a schedule, and logs it as a delivery. */
#pragma once

#include "daemon/store/projects.h"
#include "daemon/store/transaction.h"
#include "matrix/model/delivery.h"

/* Starts and cancels builds as the delivery's event asks, if it has one. Sets the delivery's remaining
 * members. */
gboolean delivery_receive(Store *store, const Project *project, Delivery *delivery, GError **error);
/* The same, as part of another transaction. */
void delivery_apply(Transaction *transaction, const Project *project, Delivery *delivery);
