/* Saves the result of a cell that has ended, and tells of it. */
#pragma once

#include "daemon/scheduler/active_build_state.h"

/* Whether saving the result would hold up the main loop. */
gboolean save_cell_is_slow(const JobResult *result);
/* On an error, each of these requeues the build. */
void save_cell_now(ActiveBuild *active, const Cell *cell, JobResult *result);
/* Leaves the saving to the recorder. Takes what the result holds, and leaves it empty. */
void save_cell_later(ActiveBuild *active, const Cell *cell, JobResult *result);
