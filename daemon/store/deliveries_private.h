/* The functions for deliveries that only the store's own files use. */
#pragma once

#include "daemon/store/deliveries.h"
#include "daemon/store/sql.h"

/* Queues and cancels builds as the delivery's event asks, and sets the delivery's result, reason and
 * build. */
void trigger_policy_apply(Transaction *transaction, const Project *project, Delivery *delivery);
/* As store_deliver, within a transaction. */
void deliver(Transaction *transaction, const Project *project, Delivery *delivery);
