/* Submits a job to its back end, and adds what a node needs to find the job's toolchain. */
#pragma once

#include "daemon/scheduler/scheduler_context.h"

/* The caller fills in the pool, the job, its cards, the nodes to avoid, and the project's own lock. */
Worker *submit_job(const SchedulerContext *shared, const char *project, Submission submission,
                   const JobCallbacks *callbacks);
