/* Puts a message of the outbox into words, from what is true now. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "daemon/store/outbox.h"

/* NULL with no error if there is nothing to say. `site` is the dashboard's address. */
OutgoingRequest *outbox_render_request(Store *store, const OutboxMessage *message, const char *site,
                                       GError **error);
