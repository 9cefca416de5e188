/* Stores what the last poll of each project's repository found. */
#pragma once

#include "daemon/store/projects.h"
#include "daemon/store/schedules.h"
#include "matrix/history/poll_rules.h"
#include "runners/checkout/ref_listing.h"

/* Visits each project, starting with the one whose last poll is oldest. The facts last for the call. */
typedef void PollFactsVisitor(const PollFacts *facts, gpointer context);
void poll_state_visit_projects(Transaction *transaction, PollFactsVisitor *visit, gpointer context);
void poll_state_reset(Transaction *transaction, gint64 project, PollReset reset);

/* Whether the project still exists with the same URL and forge. */
gboolean poll_state_project_is_unchanged(Transaction *transaction, const Project *project);
/* The commit of each branch and tag at the last poll, by full ref. NULL if no poll has recorded them. */
GHashTable *poll_state_find_tips(Transaction *transaction, gint64 project);
/* Records a poll that succeeded. `tips` are RefTips, or NULL if the project's refs are not polled. */
void poll_state_save(Transaction *transaction, const Project *project, gint64 last_build,
                     const GPtrArray *tips);
gboolean store_record_failed_poll(Store *store, gint64 project, const char *reason, GError **error);

typedef struct {
    gint64 polled_at;     /* or 0 */
    char *error;          /* of the last poll, or NULL */
    GPtrArray *schedules; /* Schedule */
} PollState;

void poll_state_free(PollState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PollState, poll_state_free)

PollState *store_find_poll_state(Store *store, gint64 project, GError **error);
