/* One event from a project's repository as it arrived, and what Heddle did about it. */
#pragma once

#include "matrix/model/forge_event.h"

typedef enum {
    VIA_HOOK,
    VIA_POLL,
    VIA_SCHEDULE,
    VIA_REPLAY,
} DeliveryVia;

typedef enum {
    DELIVERY_STARTED,
    DELIVERY_IGNORED,
    DELIVERY_DUPLICATE,
    DELIVERY_FAILED,  /* it could not be read, or the queue was full */
    DELIVERY_REFUSED, /* it was not signed */
} DeliveryResult;

extern const char *const DELIVERY_VIA_NAMES[];
extern const char *const DELIVERY_RESULT_NAMES[];

typedef struct {
    gint64 id;
    DeliveryVia via;
    char *forge_id;          /* or NULL */
    ForgeEvent *forge_event; /* NULL if it was refused or could not be read */
    DeliveryResult result;
    char *reason;
    gint64 build; /* the build that it started, or that makes it a duplicate; or 0 */
    gint64 replay_of;
    gint64 received_at;
} Delivery;

void delivery_free(Delivery *delivery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_free)
