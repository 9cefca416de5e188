/* Gives a cell's steps access to leased cards: their device files, the driver, and compute-sanitizer. */
#pragma once

#include "matrix/gpu/trial_diagnosis.h"
#include "runners/job/env/cell_env.h"

/* `cards` are Cards. Calls NVML. The errors say what to do. */
gboolean gpu_access_open(CellEnv *env, const GPtrArray *cards, GError **error);
/* Runs Heddle's own kernel on the cards, in the steps' sandbox. The recipe cannot affect this trial. Call it
 * after gpu_access_open. */
TrialDiagnosis gpu_access_run_trial(const CellEnv *env, const GPtrArray *cards);
/* Repeats the trial after the last step, with empty folders in place of those that steps could write. */
TrialDiagnosis gpu_access_run_trial_again(CellEnv *env, const GPtrArray *cards);
/* Makes every step run under this tool of compute-sanitizer. */
gboolean gpu_access_add_sanitizer(CellEnv *env, const char *tool, GError **error);
