/* Makes the notification that a regression opened or closed, as plain JSON or as a Slack message. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "daemon/store/notification_listeners.h"
#include "daemon/store/outbox.h"
#include "matrix/model/regression.h"

/* `regression` is as it stands now. `message` says which state it had entered. `ids` are those of all the
 * regressions that the message tells of, as gint64. */
OutgoingRequest *notification_request(const Listener *listener, const OutboxMessage *message,
                                      const Regression *regression, const GArray *ids, const char *site);
