/* The proxy variables of the fetch step. Trusted code gets the machine's. Untrusted code gets only what
 * fork_policy.h allows. */
#pragma once

#include "runners/job/job.h"

/* The variables that name a proxy. The list ends in NULL. */
extern const char *const FETCH_PROXY_VARIABLES[];

/* Adds the proxy variables to the step's environment. */
void fetch_proxies_set(const Job *job, GStrv *environment);
