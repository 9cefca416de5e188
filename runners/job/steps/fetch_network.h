/* Sets up the fetch step's network and proxies. Trusted code gets the machine's, and untrusted code gets
 * restricted ones. */
#pragma once

#include "runners/job/steps/step.h"

/* Adds the proxy variables to the step's environment. */
void fetch_network_set_proxies(const Job *job, GStrv *environment);

/* Runs the recipe's fetch step with its network, and returns as step_run does. */
gboolean fetch_network_run_step(const CellAttempt *attempt);
