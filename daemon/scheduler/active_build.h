/* Begins and ends a build that the scheduler works on: its preparation and its clean-up. What happens in
 * between is in active_build_jobs.h and save_verdict.h. */
#pragma once

#include "daemon/scheduler/active_build_state.h"

/* Starts to prepare the build, unless it is to be cancelled. `retries` is how often it was requeued before.
 */
ActiveBuild *active_build_new(const SchedulerContext *shared, const PendingBuild *pending, int retries);

/* For a build with a PathsCheck: carries an earlier verdict, sets `awaited`, or starts the preparation. Call
 * it again once the awaited build has ended. */
void active_build_try_to_carry(ActiveBuild *active);

gboolean active_build_is_preparing(const ActiveBuild *active);
/* Whether the build has no running job, and no job left to start. */
gboolean active_build_is_over(const ActiveBuild *active);
/* Frees the ActiveBuild, after save_verdict. Returns FALSE if the build stays in the queue with no
 * verdict. */
gboolean active_build_close(ActiveBuild *active);
