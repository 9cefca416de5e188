/* The log of a project's deliveries: each event from its repository, and what Heddle did about it. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/trigger_rules.h"

/* Sets the delivery's id and time. Only a project's latest deliveries are kept. */
void deliveries_insert(Transaction *transaction, gint64 project, Delivery *delivery);

/* Of several deliveries with this id, returns the first that led to the newest build. A delivery that failed
 * is passed over. */
EarlierDelivery deliveries_find_by_forge_id(Transaction *transaction, gint64 project, const char *forge_id);
/* A delivery about the ref whose event has a later time, or 0. */
gint64 deliveries_find_newer(Transaction *transaction, gint64 project, const char *ref, gint64 time);
/* The commit that an earlier build checked out for an annotated tag's object, or NULL. The caller frees it.
 */
char *deliveries_find_tag_commit(Transaction *transaction, gint64 project, const char *ref,
                                 const char *object);
/* The ref's last move that was not a duplicate, or NULL. */
RefMove *deliveries_find_last_move(Transaction *transaction, gint64 project, const char *ref);
/* `before` is NULL for the creation of the ref. */
gboolean deliveries_have_move(Transaction *transaction, gint64 project, const char *ref, const char *before,
                              const char *commit);

/* Anyone can cause a refused delivery, so only the latest is kept, and at most one a second is written. */
gboolean store_log_refused_delivery(Store *store, gint64 project, const char *reason, GError **error);

/* The full refs of deleted branches and closed pull requests that have had no event and no build since. */
GStrv store_list_ended_refs(Store *store, gint64 project, GError **error);

Delivery *store_find_delivery(Store *store, gint64 project, gint64 id, GError **error);
GPtrArray *store_list_deliveries(Store *store, gint64 project, const Page *page, GError **error);
