/* Parses the JSON bodies of webhooks. No URL in a body is ever used. */
#pragma once

#include "matrix/model/forge.h"
#include "matrix/model/forge_event.h"

/* `event` is the value of the forge's event header, or NULL. A body that lacks what its event needs is a
 * HEDDLE_ERROR_USAGE. */
ForgeEvent *webhook_payload_read(ForgeType type, const char *event, const json_t *body, GError **error);
