/* A thread that sends the outbox's messages. Each receiver gets one request at a time, and no receiver waits
 * for another. */
#pragma once

#include "daemon/store/store.h"

typedef struct OutboxSender OutboxSender;

/* It sends nothing until it is started. */
OutboxSender *outbox_sender_new(Store *store);
/* `site` is the dashboard's address, for links. */
void outbox_sender_start(OutboxSender *sender, const char *site);
/* Waits a short while for requests in flight. Messages that are still unanswered then stay in the outbox. */
void outbox_sender_free(OutboxSender *sender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutboxSender, outbox_sender_free)

/* Makes the sender check the outbox now. Any thread may call this. */
void outbox_sender_wake(OutboxSender *sender);
/* The dashboard's address, as messages give it. NULL until the sender has started. */
const char *outbox_sender_site(OutboxSender *sender);
