/* Decides which build gets the next free slot, on this machine or in a pool. */
#pragma once

#include "runners/backend/pool.h"

typedef struct {
    gint64 project;
    int ready;           /* its jobs that could start now on this machine */
    int running;         /* its jobs that hold a slot */
    gboolean background; /* it waits for all builds that are not in the background */
    /* In bytes. The first two are forecasts, and 0 where there is none. */
    gint64 next_memory;    /* of the job that would start */
    gint64 running_memory; /* of its running jobs together */
    gint64 memory_limit;   /* of each of its jobs */

    PoolSet pools; /* the pools in which one of its jobs could start now */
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
    gint64 memory; /* its expected memory with that many cores */
    int pool;      /* its index, or -1 for this machine; in a pool, cores and memory are 0 */
} PolicyDecision;

/* `candidates` are sorted oldest first. Projects share the slots evenly, and within a project the oldest
 * build goes first. A job that is not expected to fit in memory waits, and no other job overtakes it.
 *
 * The cores are divided among the jobs that can run at once, so a lone cell gets them all. The last jobs of
 * the queue get twice their share if memory is known to allow it, so that they can use the cores that other
 * jobs free.
 *
 * Jobs that this machine cannot start go, in the same order, to the pool with the most spare capacity. */
PolicyDecision policy_pick_next(const Candidate *candidates, int count, const Capacity *capacity);
