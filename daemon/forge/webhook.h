/* Verifies that a webhook came from the forge, and reads its event. The type of forge comes from the
 * project's settings, and is never guessed from the request. */
#pragma once

#include "matrix/model/forge.h"
#include "matrix/model/forge_event.h"

/* The largest body that GitHub and GitLab send. */
#define WEBHOOK_MAX_BYTES (25 * 1024 * 1024)

typedef struct {
    const char *(*header)(gconstpointer context, const char *name); /* returns NULL if the header is absent */
    gconstpointer context;
    const GString *body;
} Webhook;

/* The error is a HEDDLE_ERROR_NO_TOKEN. It reveals the project's settings, so show it only to the project's
 * admins. */
gboolean webhook_verify(const Webhook *webhook, const Forge *forge, GError **error);
ForgeEvent *webhook_read(const Webhook *webhook, const Forge *forge, GError **error);
/* The forge's own id for this delivery, or NULL. The caller frees it. */
char *webhook_id(const Webhook *webhook, const Forge *forge);
