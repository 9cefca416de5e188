/* Takes a commit's status through the outbox. GitLab files a status under a ref, so there it takes one
 * request for each of the commit's branches, tags and merge requests. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "daemon/store/outbox.h"
#include "daemon/store/projects.h"

/* As outbox_render_request. */
OutgoingRequest *status_delivery_next(Store *store, const Project *project, const OutboxMessage *message,
                                      const char *site, GError **error);
