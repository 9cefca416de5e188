/* Opens and describes the regressions of the category `slower`. They are narrowed and closed like the others.
 */
#pragma once

#include "matrix/history/performance_draft.h"

/* `entry` is one of the branch's own builds. */
void slowdown_open(Drafts *drafts, const TimelineEntry *entry);

/* As draft_describe. The benchmarks' changes are followed by the kernels' over the regression's range. */
void slowdown_describe(Draft *draft, const PerformanceBranch *branch);
