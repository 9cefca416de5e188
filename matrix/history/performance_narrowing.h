/* Narrows the ranges of performance regressions by the builds that lie inside them. */
#pragma once

#include "matrix/history/performance_draft.h"

/* A range is narrowed in the cell of the regression's first baseline. If a build shows only some of the
 * regression's families, a later commit broke the others, and they get a regression of their own. Two
 * regressions that end up with one range become one. */
void performance_narrow(Drafts *drafts);
