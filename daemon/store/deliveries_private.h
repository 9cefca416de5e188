/* Deliveries, for the store's own files. */
#pragma once

#include "daemon/store/deliveries.h"
#include "daemon/store/sql.h"

/* Queues and cancels builds as the delivery's news asks, and sets its result, reason and build. */
void trigger_policy_apply(Transaction *transaction, const Project *project, Delivery *delivery);
/* As store_deliver, within a transaction. */
void deliver(Transaction *transaction, const Project *project, Delivery *delivery);
