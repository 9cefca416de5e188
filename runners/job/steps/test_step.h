/* Runs the `test` or `gpu_test` step, with its retries, its `pass` and `fail` patterns and its reports. */
#pragma once

#include "runners/job/steps/step.h"

/* Works like step_run, and adds the step's tests to the outcome. `card` is recorded in each try, and may be
 * NULL. */
gboolean test_step_run(const CellAttempt *attempt, const char *name, const TestStep *spec, const char *card);
