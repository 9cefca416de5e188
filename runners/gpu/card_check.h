/* Runs the CUDA trial outside any job, for `heddle doctor`. The check takes its own lease, and uses a sandbox
 * with no toolkit. */
#pragma once

#include "matrix/gpu/inventory.h"
#include "matrix/gpu/trial_diagnosis.h"
#include "runners/gpu/cuda_trial.h"

#define ROLE_CARD_CHECK "_card_check"
/* Time for up to three trials, and for other calls to the driver. */
#define CARD_CHECK_SECONDS (3 * CUDA_TRIAL_SECONDS + 30)

typedef struct {
    gboolean skipped; /* the card is in use, and was left alone */
    TrialDiagnosis diagnosis;
} CardCheck;

void card_check_clear(CardCheck *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CardCheck, card_check_clear)

json_t *card_check_to_json(const CardCheck *check);
CardCheck card_check_from_json(const json_t *json);

/* Runs the main loop until a worker has checked the card. The worker keeps its temporary files in `home`. */
CardCheck card_check_run(const Card *card, const SandboxSettings *settings, const char *home);
/* The worker's side of card_check_run. */
json_t *card_check_answer(const json_t *request);
