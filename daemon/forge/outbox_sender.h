/* A thread that empties the outbox. Each receiver gets one request at a time, and none waits for another. */
#pragma once

#include "daemon/store/store.h"

typedef struct OutboxSender OutboxSender;

/* It sends nothing until it is started. */
OutboxSender *outbox_sender_new(Store *store);
/* `site` is the dashboard's address, for links. */
void outbox_sender_start(OutboxSender *sender, const char *site);
/* What is still unanswered after a short while stays in the outbox. */
void outbox_sender_free(OutboxSender *sender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutboxSender, outbox_sender_free)

/* Spares a new message the wait for its next look. Any thread may call it. */
void outbox_sender_wake(OutboxSender *sender);
