/* Decides where a job may run, and where to try next if a pool fails to run it. */
#pragma once

#include "matrix/gpu/compat.h"
#include "runners/backend/pool.h"

/* After this many tries in one pool, the pool counts as refusing the job. */
#define MAX_NODES_TRIED 3

typedef struct {
    gboolean local;
    PoolSet pools;
} Placement;

/* The pools that can run a cell's GPU tests. */
typedef struct {
    Placement placement; /* among the pools that fit, those that give the best evidence */
    Evidence evidence;   /* the evidence that those pools give */
    /* Why no pool fits. NULL if one does, or if no pool of the CPU has cards. The caller frees it. */
    char *refusal;
} PoolMatch;

PoolMatch placement_for_cards(const GPtrArray *pools, const GpuRequirements *requirements, const char *cpu);

/* Whether to run a job again after this answer from the pool. The answer has a next action other than
 * NEXT_GPU_TEST. Adds the answer's node to `avoided`, or else removes the pool from the placement, unless the
 * job has nowhere else to run. */
gboolean placement_retry(Placement *placement, const Pool *pool, const json_t *answer, GStrv *avoided);
