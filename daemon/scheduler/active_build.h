/* A build that the scheduler is working on, from its checkout to its verdict. */
#pragma once

#include "daemon/scheduler/policy.h"
#include "daemon/scheduler/scheduler_context.h"
#include "daemon/store/build_queue.h"

typedef struct ActiveBuild ActiveBuild;

/* Starts to prepare the build, unless it is to be cancelled. */
ActiveBuild *active_build_new(const SchedulerContext *shared, const PendingBuild *pending);

gint64 active_build_id(const ActiveBuild *active);
gint64 active_build_project(const ActiveBuild *active);
gboolean active_build_is_preparing(const ActiveBuild *active);
Candidate active_build_candidate(const ActiveBuild *active);
/* How many of its jobs could start now, here or in a pool. */
int active_build_count_ready(const ActiveBuild *active);
/* How many of its jobs hold a slot, on this machine or in a pool for builds. */
int active_build_count_jobs(const ActiveBuild *active);
/* How many of its cells are built, and are waiting for a card or running on one. They hold no slot. */
int active_build_count_gpu_phases(const ActiveBuild *active);
/* Call this only if the build's Candidate has a job that can start. */
void active_build_start_job(ActiveBuild *active, const PolicyDecision *decision);

void active_build_cancel(ActiveBuild *active, const char *reason);
/* Stops the build's processes, and leaves the build in the queue to run later. */
void active_build_requeue(ActiveBuild *active);

/* Whether the build has no running job, and no job left to start. */
gboolean active_build_is_over(const ActiveBuild *active);
/* Commits the verdict, and frees the ActiveBuild. Returns FALSE if the build stays in the queue with no
 * verdict. */
gboolean active_build_close(ActiveBuild *active);
