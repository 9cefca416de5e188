/* Sets up the fetch step's network. Trusted code gets the machine's, and untrusted code gets a restricted
 * one. */
#pragma once

#include "runners/job/steps/step.h"

/* Runs the recipe's fetch step with its network, and returns as step_run does. */
gboolean fetch_network_run_step(const CellAttempt *attempt);
