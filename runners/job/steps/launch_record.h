/* What one run of a GPU step launched, and what that says of a cell's kernels. The record holds nothing of
 * the cell's own list of kernels, so it can be applied to another cell whose step has the same inputs. */
#pragma once

#include "matrix/gpu/compat.h"
#include "matrix/model/card_observations.h"
#include "matrix/model/kernel.h"

/* The cards of a GPU job, and what was built for them. */
typedef struct {
    const GpuInventory *inventory; /* as it was before the tests */
    const GPtrArray *cards;        /* Card */
    /* What the step compiles is added to these two. */
    GpuRequirements *requirements;
    KernelList *kernels; /* or NULL */
} LeasedCards;

typedef struct {
    CardObservations *observed; /* with only the launches, as they were counted */
    GHashTable *by_symbol;      /* as launch_counter_read gives it */
    GPtrArray *compiles;        /* the step's own Compiles */
    KernelList *of_step;        /* their kernels */
} LaunchRecord;

json_t *launch_record_to_json(const LaunchRecord *record);

/* Sets the launches of the cell's kernels, and completes `observed`. */
void launch_record_apply(const LaunchRecord *record, const LeasedCards *leased);
/* The same for another cell's record; the caller frees the result. Returns NULL, and changes nothing, if a
 * kernel that was launched is not this cell's. */
CardObservations *launch_record_replay(const json_t *json, const LeasedCards *leased);
