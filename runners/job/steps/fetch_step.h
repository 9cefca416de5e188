/* Runs the fetch step in a seed, and leaves the seed fit for every cell that starts from it. */
#pragma once

#include "runners/job/steps/step.h"

gboolean fetch_step_run(const CellAttempt *attempt);
