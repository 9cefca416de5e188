/* Proposes budgets that today's kernels meet, and that forbid new spills. */
#pragma once

#include "matrix/model/budget.h"
#include "matrix/model/kernel.h"

/* `kernels` holds Kernels, of one cell or of several. Returns Budgets: one for all kernels, and then the
 * exceptions. It is empty if no kernel's spills are known. */
GPtrArray *budget_proposal_for_spills(const GPtrArray *kernels);
