/* Finds what regressed between a build and its neighbours, and gives it to a performance regression. */
#pragma once

#include "matrix/history/performance_draft.h"

/* The depth of an ancestor that is not on the timeline. */
#define DEPTH_OF_MERGED_COMMIT G_MAXINT

/* Two cells with the same axes, and none between them on the timeline that tells more. */
typedef struct {
    TimelineCell good, bad;
} Neighbours;

/* Gives a family that regressed between the two to the regression that explains it, or else to a new one. */
void performance_open_family(Drafts *drafts, const Neighbours *cells, PerformanceCategory category,
                             const char *family);

/* The last measured cell with this axes_key in the branch's own builds before the entry. */
TimelineCell performance_find_previous(const PerformanceBranch *branch, const TimelineEntry *entry,
                                       const char *key);

/* `entry` is one of the branch's own builds. */
void performance_open(Drafts *drafts, const TimelineEntry *entry);
