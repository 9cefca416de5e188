/* Ends a build step that has passed by holding its kernels and artifacts against the recipe's budgets. */
#pragma once

#include "runners/job/steps/step.h"

/* `compiles` holds the Compiles of CUDA sources, or is NULL if an override drops the build step. Returns as
 * step_run does. */
gboolean budgets_check(const CellAttempt *attempt, const GPtrArray *compiles);
