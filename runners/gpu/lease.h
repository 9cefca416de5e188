/* A card is leased by a lock on a file that is named for its UUID, in a folder that the whole machine shares.
 */
#pragma once

#include "matrix/gpu/inventory.h"

typedef struct Lease Lease;

/* Leases all of the cards or none. Waits a few seconds for cards that are already leased, and then fails with
 * HEDDLE_ERROR_CONFLICT. The lease lasts until it is freed or this process ends. */
Lease *lease_take(char *const *uuids, const LeaseHolder *holder, GError **error);
void lease_free(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_free)

/* Who holds the card's lease. The caller frees the result's `store`. */
LeaseHolder lease_look_up(const char *uuid);
/* Whether this user could lease the card. The error says what to do. */
gboolean lease_check(const Card *card, GError **error);
