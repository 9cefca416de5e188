/* A pool is a set of similar cluster nodes, as the operator describes them. It takes either builds or GPU
 * tests. */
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
    int count; /* the most cards that one job can have */
} PoolCard;

typedef struct {
    int index; /* in the configuration's list */
    char *name;
    char *backend;
    char *cpu;
    int jobs;       /* the most jobs at once, waiting or running */
    int cores;      /* for each job */
    gint64 wait;    /* seconds that a job may wait for a node */
    gint64 silence; /* seconds that a node may send nothing */
    PoolCard card;

    /* These five apply on the nodes. */
    char *program;
    char *folder;      /* or NULL for a folder in /var/tmp */
    char *toolchains;  /* a folder that is only read, or NULL */
    char *cache;       /* a folder that the nodes share, or NULL */
    GStrv environment; /* "NAME=VALUE", for Heddle itself and not for steps */

    /* Options for Slurm. Each may be NULL. */
    char *partition, *account, *qos, *constraint;
} Pool;

void pool_free(Pool *pool);

gboolean pool_has_cards(const Pool *pool);
/* The pools that run builds on this CPU. */
PoolSet pools_building_on(const GPtrArray *pools, const char *cpu);
/* The index of the pool in the set with the most spare capacity, or -1 if all are full. */
int pools_pick(PoolSet set, const int *spare_capacity);
/* How many jobs the pools take at once: GPU tests if `with_cards` is set, else builds. */
int pools_count_jobs(const GPtrArray *pools, gboolean with_cards);

json_t *pool_to_json(const Pool *pool);
Pool *pool_from_json(const json_t *json);
