/* Finds what regressed between a build and its neighbours, and gives it to a performance regression. */
#pragma once

#include "matrix/history/performance_draft.h"

/* The last measured cell with this axes_key in the branch's own builds before the entry. */
TimelineCell performance_find_previous(const PerformanceBranch *branch, const TimelineEntry *entry,
                                       const char *key);

/* `entry` is one of the branch's own builds. */
void performance_open(Drafts *drafts, const TimelineEntry *entry);
