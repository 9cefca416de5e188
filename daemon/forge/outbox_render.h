/* Turns a message of the outbox into an HTTP request, using the store's current data. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "daemon/store/outbox.h"

/* Returns NULL with no error if there is nothing to send. `site` is the dashboard's address. */
OutgoingRequest *outbox_render_request(Store *store, const OutboxMessage *message, const char *site,
                                       GError **error);
