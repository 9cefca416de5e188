/* Chooses the cards that a cell's GPU tests run on. */
#pragma once

#include "matrix/gpu/compat.h"

typedef enum {
    ALLOCATION_GRANTED, /* the job may try to lease these cards; another Heddle may still hold them */
    ALLOCATION_QUEUED,  /* waits for cells that came first */
    ALLOCATION_BLOCKED, /* waits for programs that are not Heddle's */
    ALLOCATION_NEVER,   /* this machine has no such cards */
} GpuAllocationKind;

typedef struct {
    GpuAllocationKind kind;
    GStrv cards;  /* UUIDs, if granted */
    char *reason; /* why the cell must wait, or gets no card; NULL if the cards are free */
} GpuAllocation;

void gpu_allocation_clear(GpuAllocation *allocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuAllocation, gpu_allocation_clear)

/* The Cards among which the cell would get its own, whether or not they are free. The inventory owns them. */
GPtrArray *gpu_allocate_list_suitable(const GpuRequirements *requirements, const GpuInventory *gpu_inventory);
/* The Evidence of the cards that the cell would wait for, or -1 if there are none. */
int gpu_allocate_expected_evidence(const GpuRequirements *requirements, const GpuInventory *gpu_inventory);

/* Call this for each waiting cell, in the order of the queue. `taken` is the set of the UUIDs of the cards
 * that are already promised; the UUIDs are borrowed from the inventory. The function adds the cards that
 * it grants. It also adds the cards that a queued cell waits for, so that later cells cannot overtake a
 * cell that needs several cards for ever.
 *
 * A cell waits for the cards that give the best evidence, so that its result does not depend on the load. */
GpuAllocation gpu_allocate(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                           GHashTable *taken);
