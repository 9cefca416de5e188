/* Nodes that are alike, as the operator describes them. A pool takes either builds or GPU tests. */
#pragma once

#include "matrix/model/json_codec.h"

#define MAX_POOLS 64
/* A bit for each pool, by its index. */
typedef guint64 PoolSet;
#define POOL_BIT(index) ((PoolSet)1 << (index))

typedef struct {
    char *gres;  /* the cluster's name for the type, or NULL for any card */
    char *model; /* as the driver gives it */
    int sm;      /* 0 in a pool for builds */
    gint64 memory;
    int count; /* the most that one job can have */
} PoolCard;

typedef struct {
    int index; /* in the configuration's list */
    char *name;
    char *backend;
    char *cpu;
    int jobs;       /* at once, whether they wait or run */
    int cores;      /* for each */
    gint64 wait;    /* seconds that a job may wait for a node */
    gint64 silence; /* seconds that a node may say nothing */
    PoolCard card;

    /* On the nodes. */
    char *program;
    char *folder;      /* or NULL for one in /var/tmp */
    char *toolchains;  /* a folder that is only read, or NULL */
    GStrv environment; /* "NAME=VALUE", for Heddle itself and not for steps */

    /* Slurm's. Any may be NULL. */
    char *partition, *account, *qos, *constraint;
} Pool;

void pool_free(Pool *pool);

gboolean pool_has_cards(const Pool *pool);
/* Those of the Pools that build on that CPU. */
PoolSet pools_building_on(const GPtrArray *pools, const char *cpu);
/* The index of the one in the set that can take the most further jobs, or -1 if all are full. */
int pools_pick(PoolSet set, const int *spare_capacity);
/* How many builds, or else GPU tests, the Pools take at once. */
int pools_count_jobs(const GPtrArray *pools, gboolean with_cards);

json_t *pool_to_json(const Pool *pool);
Pool *pool_from_json(const json_t *json);
