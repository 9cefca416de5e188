/* Takes an active build from its last cell through its publish step. */
#pragma once

#include "daemon/scheduler/active_build_state.h"
#include "daemon/scheduler/policy.h"

/* Once the cells have ended, makes the step ready if they passed, and drops it if they did not. */
void publish_phase_advance(ActiveBuild *active);
/* Starts a step that is ready, unless the rules in publish_rules.h forbid it. Its job is never tried again.
 */
void publish_phase_start(ActiveBuild *active, const PolicyDecision *decision);
