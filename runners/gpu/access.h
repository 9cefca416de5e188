/* Lets a stage's steps reach leased cards: their device files, the driver, and compute-sanitizer. */
#pragma once

#include "matrix/gpu/trial.h"
#include "runners/job/stage.h"

/* `cards` are Cards. Calls NVML. The errors say what to do. */
gboolean access_open_cards(Stage *stage, const GPtrArray *cards, GError **error);
/* After that: runs Heddle's own kernel on the cards, in the steps' sandbox. The recipe has no say in it. */
TrialDiagnosis access_try_cards(const Stage *stage, const GPtrArray *cards);
/* The same after the last step, with empty folders in place of those that steps could write. */
TrialDiagnosis access_try_cards_again(Stage *stage, const GPtrArray *cards);
/* Makes every step run under that tool. */
gboolean access_add_sanitizer(Stage *stage, const char *tool, GError **error);
