/* The log of a project's deliveries: each event from its repository, and what Heddle did about it. */
#pragma once

#include "daemon/store/projects.h"
#include "matrix/model/forge_event.h"

#define DELIVERIES_KEPT 5000 /* for each project */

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
json_t *delivery_to_json(const Delivery *delivery);

/* Acts on the delivery's event, if it has one, and logs the delivery, in one transaction. Sets the delivery's
 * remaining members. */
gboolean store_deliver(Store *store, const Project *project, Delivery *delivery, GError **error);
/* Anyone can cause a refused delivery, so only the latest is kept, and at most one a second is written. */
gboolean store_log_refused_delivery(Store *store, gint64 project, const char *reason, GError **error);

/* The full refs of deleted branches and closed pull requests that have had no event and no build since. */
GStrv store_list_ended_refs(Store *store, gint64 project, GError **error);

Delivery *store_find_delivery(Store *store, gint64 project, gint64 id, GError **error);
GPtrArray *store_list_deliveries(Store *store, gint64 project, const Page *page, GError **error);
