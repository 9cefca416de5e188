/* Which cards a cell gets. */
#pragma once

#include "matrix/gpu/compat.h"

typedef enum {
    ALLOCATION_GRANTED, /* the job may try to lease these; another Heddle may still have them */
    ALLOCATION_QUEUED,  /* behind cells that came first */
    ALLOCATION_BLOCKED, /* by programs that are not Heddle's */
    ALLOCATION_NEVER,   /* this machine has no such cards */
} GpuAllocationKind;

typedef struct {
    GpuAllocationKind kind;
    GStrv cards;  /* UUIDs, if granted */
    char *reason; /* why it must wait or do without; NULL if the cards are free */
} GpuAllocation;

void gpu_allocation_clear(GpuAllocation *allocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuAllocation, gpu_allocation_clear)

/* The Evidence of the cards that the cell would wait for, or -1 if there are none. */
int gpu_allocate_expected_evidence(const GpuRequirements *requirements, const GpuInventory *gpu_inventory);

/* Call it for each waiting cell in turn. `taken` is a set of UUIDs, borrowed from the rack: those that are
 * promised already. It gains the cards that are granted, and those that a queued cell has first claim to, so
 * that a cell that needs several is not overtaken for ever.
 * A cell waits for the cards that give the best evidence, so that its result does not depend on the load. */
GpuAllocation gpu_allocate(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                           GHashTable *taken);
