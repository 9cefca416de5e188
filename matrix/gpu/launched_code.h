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

/* Moves the launches of kernels that were built for none of the label's `architectures` to
 * `of_other_architectures`. Tests and ignored sources may have such kernels in a cell that is not partial.
 * `of_step` has the kernels that the GPU step compiled, which take the place of the cell's of the same name.
 */
void launched_code_find_other_architectures(LaunchCounts *launches, GHashTable *by_symbol,
                                            GStrv architectures, const KernelList *kernels,
                                            const KernelList *of_step);
