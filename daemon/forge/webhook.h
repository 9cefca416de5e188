/* A webhook request: whether the forge sent it, and what it says. The kind of forge is the project's setting,
 * and is never guessed from the request. */
#pragma once

#include "daemon/forge/forge_event.h"

/* As much as GitHub and GitLab send. */
#define WEBHOOK_MAX_BYTES (25 * 1024 * 1024)

typedef struct {
    const char *(*header)(gconstpointer context, const char *name); /* NULL for one that is absent */
    gconstpointer context;
    const GString *body;
} Webhook;

/* The error, a HEDDLE_ERROR_NO_TOKEN, is for the project's admins: it tells of its settings. */
gboolean webhook_verify(const Webhook *webhook, const Forge *forge, GError **error);
ForgeEvent *webhook_read(const Webhook *webhook, const Forge *forge, GError **error);
/* The forge's own id for it, or NULL. The caller frees it. */
char *webhook_id(const Webhook *webhook, const Forge *forge);
