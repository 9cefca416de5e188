/* Works out when a failure broke a branch, and when it ended. The whole timeline is replayed each time, so
 * the order in which builds finished cannot matter. */
#pragma once

#include "matrix/history/timeline.h"
#include "matrix/model/regression.h"

/* One cell of one build. */
typedef struct {
    const TimelineEntry *entry; /* NULL for none */
    int cell;                   /* the cell's index in the result summary */
} CellRef;

/* The two builds between which one combination went from good to bad. */
typedef struct {
    CellRef last_good, first_bad;
} Transition;

/* One period during which a regression was open. It borrows from the timeline. */
typedef struct {
    RegressionState state;
    GArray *transitions;            /* Transition: the earliest, which all lie between the same two builds */
    const TimelineEntry *opened_by; /* the first and the last of the branch's own builds with this failure */
    const TimelineEntry *last_seen;
    const TimelineEntry *closed_by; /* or NULL */
    GArray *evidence;               /* CellRef: each combination's latest result while the episode was open */
} ReplayedEpisode;

/* Returns the ReplayedEpisodes of the failure, oldest first. Every timeline entry must have its result
 * summary.
 *
 * An episode opens when, in one of the branch's own builds, the failure appears in a cell that passed the
 * time before. The failure of a flaky test must appear twice in a row. The episode closes when each such cell
 * has passed again in the branch's own builds. Other builds of the branch's commits only narrow the range of
 * commits. */
GPtrArray *regression_replay(const Timeline *timeline, const FailureKey *failure_key);
