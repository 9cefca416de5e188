/* Runs the `test` or `gpu_test` step, with its retries, its `pass` and `fail` patterns and its reports. */
#pragma once

#include "runners/job/steps/card_observer.h"

/* Works like step_run, and adds the step's tests to the outcome. `cards` is NULL unless the step runs on
 * cards. */
gboolean test_step_run(const CellAttempt *attempt, const char *name, const TestStep *spec,
                       CardObserver *cards);
