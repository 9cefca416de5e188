/* Narrows the ranges of performance regressions by the builds that lie inside them. */
#pragma once

#include "matrix/history/performance_draft.h"

/* A build is bad if any of its cells has regressed, and good if it also has the cell of the first baseline.
 * If a build shows only a part of the regression, a later commit caused the rest, which gets a regression of
 * its own. Two regressions that end up with one range become one. */
void performance_narrow(Drafts *drafts);
