/* When a fault broke a branch, and when that was over. It is worked out from the timeline afresh each time,
 * so the order in which builds finished cannot matter. */
#pragma once

#include "matrix/history/timeline.h"

typedef enum {
    REGRESSION_OPEN,
    REGRESSION_FIXED,
    REGRESSION_DROPPED, /* its cells, their step or their tests left the recipe without passing */
} RegressionState;

extern const char *const REGRESSION_STATE_NAMES[];

/* One cell of one build. */
typedef struct {
    const TimelineEntry *entry; /* NULL for none */
    int cell;                   /* its place in the picture */
} CellRef;

/* Where one combination went from good to bad. */
typedef struct {
    CellRef last_good, first_bad;
} Transition;

/* One time that a regression was open. It borrows from the timeline. */
typedef struct {
    RegressionState state;
    GArray *transitions;            /* Fall: the earliest, which all lie between the same two builds */
    const TimelineEntry *opened_by; /* the first and the last of the branch's own builds that failed so */
    const TimelineEntry *last_seen;
    const TimelineEntry *closed_by; /* or NULL */
    GArray *evidence;               /* Spot: each combination's latest word on the fault, while it was open */
} Episode;

/* The Episodes of the fault, oldest first. Every point must have its picture.
 *
 * One opens when the fault strikes a cell, in one of the branch's own builds, that it last spared. It closes
 * when the branch's own builds have spared each such cell again. Other builds of the branch's commits only
 * say where the range lies. */
GPtrArray *regression_replay(const Timeline *timeline, const FailureKey *failure_key);
