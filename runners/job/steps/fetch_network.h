/* The network and the proxies that the fetch step gets: the machine's, or less for untrusted code. */
#pragma once

#include "runners/job/steps/step.h"

/* Adds the proxy variables to the step's environment. */
void fetch_network_set_proxies(const Job *job, GStrv *environment);

/* Runs the recipe's fetch step with its network, and returns as step_run does. */
gboolean fetch_network_run_step(const CellAttempt *attempt);
