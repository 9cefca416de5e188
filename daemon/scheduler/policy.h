/* Which build gets the next free slot, or place in a pool. */
#pragma once

#include "runners/backend/pool.h"

typedef struct {
    gint64 project;
    int ready;           /* its jobs that could start now on this machine */
    int running;         /* its jobs that hold a slot */
    gboolean background; /* it waits for all that are not */
    /* In bytes. The first two are forecasts, and 0 where there is none. */
    gint64 next_memory;    /* of the job that would start */
    gint64 running_memory; /* of those that run, together */
    gint64 memory_limit;   /* of each of its jobs */

    PoolSet pools; /* those in which one of its jobs could start now */
    int in_pools;  /* its jobs that are in pools */
} Candidate;

typedef struct {
    int slots;
    int cores;
    gint64 memory;             /* bytes, for all jobs together */
    const int *spare_capacity; /* how many further jobs each pool takes */
} Capacity;

typedef struct {
    int candidate; /* its index, or -1 if nothing is to start */
    int cores;     /* how many the job may use */
    gint64 memory; /* what it is expected to take with those */
    int pool;      /* its index, or -1 for this machine; in a pool, cores and memory are 0 */
} PolicyDecision;

/* Candidates come oldest first. Projects share the slots evenly, and within one the oldest build goes first.
 * A job that is not expected to fit in memory waits for room, and none overtakes it.
 *
 * Cores are shared among the jobs that can run at once, so a lone cell gets them all. The last jobs of the
 * queue get twice their share, to take up what the others leave as they end, if memory is known to allow it.
 *
 * What this machine cannot start goes, in the same order, to the pool with the most room. */
PolicyDecision policy_pick_next(const Candidate *candidates, int count, const Capacity *capacity);
