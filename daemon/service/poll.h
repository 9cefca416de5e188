/* Acts on the result of polling a project's repository. A schedule starts a build only after a fresh poll,
 * which also checks that the recipe still has the schedule. */
#pragma once

#include "daemon/store/projects.h"
#include "runners/checkout/ref_listing.h"

typedef struct {
    char *project;
    gint64 last_build; /* the project's newest planned build, or 0 */
} DuePoll;

/* Returns a list of DuePolls, the longest waiting first. */
GPtrArray *poll_list_due(Store *store, GError **error);

/* Delivers an event for each ref that has moved since the last poll, and for each schedule that is due. A
 * schedule that was missed several times runs once. `project` is as it was when the poll began. */
gboolean poll_apply(Store *store, const Project *project, gint64 last_build, const RefListing *listing,
                    GError **error);
