/* Where a job may run, and where next when a pool has let it down. */
#pragma once

#include "matrix/gpu/compat.h"
#include "runners/backend/pool.h"

/* Tries in one pool, after which it counts as refusing the job. */
#define MAX_NODES_TRIED 3

typedef struct {
    gboolean local;
    PoolSet pools;
} Placement;

/* What the pools have for a cell's GPU tests. */
typedef struct {
    Placement placement; /* of those that fit, the ones that give the best evidence */
    Evidence evidence;   /* theirs */
    char *refusal;       /* with none, why not; NULL if no pool of the CPU has cards. The caller frees it */
} PoolMatch;

PoolMatch placement_for_cards(const GPtrArray *pools, const GpuRequirements *requirements, const char *cpu);

/* Whether to run a job again after this answer from the pool, which has a sequel other than NEXT_GPU_TEST.
 * Adds its node to `avoided`, or else takes the pool out of the venues, unless it is the last. */
gboolean placement_retry(Placement *placement, const Pool *pool, const json_t *answer, GStrv *avoided);
