/* The API's JSON for the outbox's messages and for listeners. */
#pragma once

#include "daemon/store/notification_listeners.h"
#include "daemon/store/outbox.h"
#include "matrix/model/json_codec.h"

json_t *outbox_message_to_json(const OutboxMessage *message);
/* Shows only the host of the address, since the rest is often a secret that lets anyone post there. */
json_t *listener_to_json(const Listener *listener);
