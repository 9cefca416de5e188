/* Prepares the workspace of a step that has `inputs`, and observes what the step missed there. */
#pragma once

#include "runners/job/steps/step.h"

/* Reduces the workspace to the inputs of the step that is to come. If that fails, so does that step: this
 * concludes the outcome and returns FALSE. */
gboolean declared_inputs_keep(const CellAttempt *attempt, const char *step, const TestStep *spec);

/* The file that the log, from `offset` on, says was not found, and that the inputs left out; or NULL. It is
 * spelled as `inputs` would have it. The caller frees it. */
char *declared_inputs_find_missed(const CellEnv *env, gint64 offset);
