/* Runs `test` or `gpu_test`: with its retries, its patterns and its reports. */
#pragma once

#include "runners/job/steps/step.h"

/* As step_run, and adds the step's tests to the outcome. `card` goes into their tries, and may be NULL. */
gboolean test_step_run(const CellAttempt *attempt, const char *name, const TestStep *spec, const char *card);
