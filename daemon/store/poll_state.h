/* What polls and schedules know of each project's repository. A schedule starts a build only through a fresh
 * look, which also tells whether the recipe still has it. */
#pragma once

#include "daemon/store/projects.h"
#include "runners/checkout/ref_listing.h"

typedef struct {
    char *project;
    gint64 last_build; /* its newest planned one, or 0 */
} DuePoll;

/* The projects whose poll or schedule is due, or whose schedules may have changed; the longest waiting first.
 */
GPtrArray *store_list_due_polls(Store *store, GError **error);

/* Delivers what has moved since the last look and each schedule that is due, once however often it was
 * missed. `project` is as it was when the look began. */
gboolean store_record_poll(Store *store, const Project *project, gint64 last_build, const RefListing *listing,
                           GError **error);
gboolean store_record_failed_poll(Store *store, gint64 project, const char *reason, GError **error);

/* {looked_at, error, schedules: [{tier, cron, due_at}]} */
json_t *store_describe_poll_state(Store *store, gint64 project, GError **error);
