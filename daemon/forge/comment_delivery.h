/* Takes a pull request's comment through the outbox, one request at a time. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "daemon/store/outbox.h"
#include "daemon/store/projects.h"

/* As outbox_render_request. */
OutgoingRequest *comment_delivery_next(Store *store, const Project *project, const OutboxMessage *message,
                                       const char *site, GError **error);
