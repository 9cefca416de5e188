/* Adds each build to its project's history: once when the build is planned, and once when it has finished. */
#pragma once

#include "daemon/service/read_ahead.h"

/* Call this once the build's source and recipe are saved. `ancestry` is as ancestry_read gives it. If it is
 * NULL, the build is part of no history. `ref_ancestry` is as reachability_trace_ref gives it, or NULL if the
 * requested ref does not reach the commit. */
void history_update_add_build(Transaction *transaction, gint64 build, const char *ancestry,
                              const char *ref_ancestry);
/* Records the results of a build's cells and the signatures that they show. Replaces any earlier record. */
void history_update_record_results(History *history, gint64 build);
/* Updates the history, the regressions and the bisects after a build has ended. `ahead` may be NULL. */
void history_update_finish_build(Transaction *transaction, gint64 build, ReadAhead *ahead);
