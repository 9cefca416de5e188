/* Decides and saves the verdict of a build whose jobs have all ended. */
#pragma once

#include "daemon/scheduler/active_build_state.h"

/* Sets `verdict_saved`, or requeues the build on an error. A large build is left to the recorder, and is not
 * idle until that has finished. Does nothing for a build that has its verdict or is requeued. */
void save_verdict(ActiveBuild *active);
