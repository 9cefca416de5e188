/* An active build's jobs: which jobs can start, how they are started, and what follows when one ends. */
#pragma once

#include "daemon/scheduler/active_build_state.h"
#include "daemon/scheduler/card_backlog.h"
#include "daemon/scheduler/policy.h"

Candidate active_build_candidate(const ActiveBuild *active);
/* How many of its jobs could start now, here or in a pool. */
int active_build_count_ready(const ActiveBuild *active);
/* How many of its jobs hold a slot, on this machine or in a pool for builds. */
int active_build_count_jobs(const ActiveBuild *active);
/* How many of its cells are built, and are waiting for a card or running on one. They hold no slot. */
int active_build_count_gpu_phases(const ActiveBuild *active);
CardBacklog active_build_card_backlog(const ActiveBuild *active);
/* Call this only if the build's Candidate has a job that can start. */
void active_build_start_job(ActiveBuild *active, const PolicyDecision *decision);
