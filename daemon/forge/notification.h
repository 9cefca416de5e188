/* Makes the notification that a regression opened or closed, as plain JSON or as a Slack message. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "daemon/store/notification_listeners.h"
#include "daemon/store/outbox.h"
#include "matrix/model/regression.h"

/* `regression` is as it stands now. `message` says which state it had entered. */
OutgoingRequest *notification_request(const Listener *listener, const OutboxMessage *message,
                                      const Regression *regression, const char *site);
