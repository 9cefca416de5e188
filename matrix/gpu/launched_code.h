/* Which of a cell's code a launch on the leased cards stands for. `cards` are Cards. */
#pragma once

#include "matrix/gpu/compat.h"
#include "matrix/model/card_observations.h"
#include "matrix/model/kernel.h"

/* Sets `built_kernels`, `native` and `jit`, once the launches are there. `kernels` is NULL if the cell's
 * kernels are not known. */
void launched_code_describe(CardObservations *observed, const GpuRequirements *requirements,
                            const GPtrArray *cards, const KernelList *kernels);

/* Sets `launches` of the kernels, from a table of each launched symbol's count as a `gint64 *`. A kernel that
 * was built for several architectures gets it for the one that the cards load. A count that may be wrong
 * stays LAUNCHES_UNKNOWN. */
void launched_code_count(KernelList *kernels, const GPtrArray *cards, const LaunchCounts *launches,
                         GHashTable *by_symbol);
