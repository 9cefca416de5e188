/* Reports a failed `image.setup` in a cell. The script ran once, while the build was prepared. */
#pragma once

#include "runners/job/steps/step.h"

/* Writes the script's output to the log as the step "setup", and concludes the outcome as for any step. */
void setup_step_replay(const CellAttempt *attempt, const SetupFailure *failure);
