/* Records a build's verdict, and all that follows from it. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/verdict/build.h"

/* Finds the causes among the build's cells. Commits them together with its state, reason, source and
 * regressions, and may queue a bisect's next build. Cells that have not ended become cancelled if the build
 * was cancelled, and errors otherwise. */
gboolean build_finish(Store *store, const Build *build, GError **error);
