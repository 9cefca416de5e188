/* Stores what polls and schedules know of each project's repository. A schedule starts a build only after a
 * fresh poll, which also checks that the recipe still has the schedule. */
#pragma once

#include "daemon/store/projects.h"
#include "runners/checkout/ref_listing.h"

typedef struct {
    char *project;
    gint64 last_build; /* the project's newest planned build, or 0 */
} DuePoll;

/* The projects whose poll or schedule is due, or whose schedules may have changed; the longest waiting first.
 */
GPtrArray *store_list_due_polls(Store *store, GError **error);

/* Delivers an event for each ref that has moved since the last poll, and for each schedule that is due. A
 * schedule that was missed several times runs once. `project` is as it was when the poll began. */
gboolean store_record_poll(Store *store, const Project *project, gint64 last_build, const RefListing *listing,
                           GError **error);
gboolean store_record_failed_poll(Store *store, gint64 project, const char *reason, GError **error);

/* {looked_at, error, schedules: [{tier, cron, due_at}]} */
json_t *store_describe_poll_state(Store *store, gint64 project, GError **error);
