/* When a project's forge is told about a build, and its listeners about a regression. */
#pragma once

#include "matrix/model/forge.h"
#include "matrix/model/regression.h"
#include "matrix/verdict/build.h"

/* Whether a change of a build is worth a new status on `commit`. Either argument may be NULL. A request may
 * shorten the commit or write it in capitals; its first status then waits for the checkout. */
gboolean commit_status_is_due(const Forge *forge, const char *commit);
/* Whether a pull request's comment tells of a build in this state. It tells of every state only if it stands
 * in for a status that was refused. `forge` may be NULL. */
gboolean comment_is_due(const Forge *forge, BuildState state, gboolean status_refused);

/* A regression that has just been saved. */
typedef struct {
    gboolean was_open;  /* FALSE for a new regression */
    gboolean inherited; /* it is or was open only because the branch took it over from another branch */
    RegressionState state;
} RegressionChange;

/* Listeners hear when a regression opens and when it closes, unless it is inherited. */
gboolean notification_is_due(const RegressionChange *change);
/* If more regressions of one kind than this enter the same state together on a branch, they share one
 * notification. */
#define MAX_SEPARATE_NOTIFICATIONS 3

/* Asked when a notification is about to be sent, so that muting also stops those that still wait. */
gboolean notification_is_still_wanted(const Regression *regression);
