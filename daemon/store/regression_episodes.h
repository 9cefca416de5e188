/* For regression_upkeep.c: tells one fault's episodes on a branch again, and keeps them as its regression. */
#pragma once

#include "daemon/store/history.h"
#include "matrix/history/regression.h"

typedef struct {
    History *history;
    const char *ref;
    Timeline *timeline;
    gboolean from_scratch; /* the failures themselves may have changed */
    guint lead_in;         /* how many of the first points lack the builds before them to be judged by */
} BranchReplay;

void regression_episodes_update(const BranchReplay *branch, const FailureKey *failure_key);
