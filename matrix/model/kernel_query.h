/* Searches and sorts kernels for a reader. */
#pragma once

#include "matrix/model/kernel.h"

/* "name", "worst", and then each of FIGURE_NAMES. Ends in NULL. */
extern const char *const KERNEL_ORDER_NAMES[];

/* `kernels` holds Kernels, and still owns those of the result. Each word of `search` must be part of a
 * kernel's name or source, in any case. `order` is one of KERNEL_ORDER_NAMES. "worst" has the most spills
 * first, and then goes by stack, registers, shared memory and code size. Both may be NULL. */
GPtrArray *kernel_query_run(const GPtrArray *kernels, const char *search, const char *order);
