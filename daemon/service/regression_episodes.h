/* Recomputes the episodes of one failure on a branch, and saves them as its regression. Only
 * regression_update.c uses this. */
#pragma once

#include "daemon/service/history.h"
#include "matrix/history/regression.h"

typedef struct {
    History *history;
    const char *ref;
    Timeline *timeline;
    gboolean from_scratch; /* the failures themselves may have changed */
    guint lead_in;         /* how many entries at the start have too few earlier builds to be judged */
} BranchReplay;

void regression_episodes_update(const BranchReplay *branch, const FailureKey *failure_key);
