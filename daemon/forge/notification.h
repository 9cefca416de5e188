/* The news that a regression opened or closed, as plain JSON or as a message for Slack. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "daemon/store/notification_listeners.h"
#include "daemon/store/outbox.h"

/* `regression` is as the API shows it now, and the message says what it did then. */
OutgoingRequest *notification_request(const Listener *listener, const OutboxMessage *message,
                                      const json_t *regression, const char *site);
