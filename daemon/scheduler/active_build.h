/* One build in the scheduler's hands, from its checkout to its verdict. */
#pragma once

#include "daemon/scheduler/policy.h"
#include "daemon/scheduler/scheduler_context.h"
#include "daemon/store/build_queue.h"

typedef struct ActiveBuild ActiveBuild;

/* Starts to prepare it, unless it is to be cancelled. */
ActiveBuild *active_build_new(const SchedulerContext *shared, const PendingBuild *pending);

gint64 active_build_id(const ActiveBuild *active);
gint64 active_build_project(const ActiveBuild *active);
gboolean active_build_is_preparing(const ActiveBuild *active);
Candidate active_build_candidate(const ActiveBuild *active);
/* How many of its jobs could start now, here or in a pool. */
int active_build_count_ready(const ActiveBuild *active);
/* How many hold a slot, or a place in a pool for builds. */
int active_build_count_jobs(const ActiveBuild *active);
/* How many of its cells are built, and wait for a card or are on one. They hold no slot. */
int active_build_count_gpu_phases(const ActiveBuild *active);
/* Only when its candidate has one ready. */
void active_build_start_job(ActiveBuild *active, const PolicyDecision *decision);

void active_build_cancel(ActiveBuild *active, const char *reason);
/* Stops its processes, and leaves it in the queue for another time. */
void active_build_requeue(ActiveBuild *active);

/* Whether nothing of it runs, and nothing more will. */
gboolean active_build_is_over(const ActiveBuild *active);
/* Commits the verdict, and frees it. Returns FALSE if it stays in the queue instead. */
gboolean active_build_close(ActiveBuild *active);
