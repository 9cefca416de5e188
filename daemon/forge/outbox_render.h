/* Turns a message of the outbox into an HTTP request, using the store's current data. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "daemon/store/outbox.h"

/* The message's next request. Returns NULL with no error if there is nothing to send. `site` is the
 * dashboard's address. */
OutgoingRequest *outbox_render_request(Store *store, const OutboxMessage *message, const char *site,
                                       GError **error);
/* A comment takes a comparison of two builds, which is too much work to repeat while it waits. This gives the
 * limit group of its requests, and NULL for other messages. The caller frees it. */
char *outbox_render_limit_group(Store *store, const OutboxMessage *message);
