/* Explains why Heddle's own trial kernel did not run on a card, and how to fix that. */
#pragma once

#include <glib.h>

typedef enum {
    TRIAL_PASSED,
    TRIAL_NOT_STARTED, /* the sandbox or the trial program did not start */
    TRIAL_NO_LIBRARY,
    TRIAL_DRIVER_ERROR,
    TRIAL_WRONG_RESULT,
    TRIAL_CRASHED,
    TRIAL_TIMED_OUT,
} TrialEnd;

typedef struct {
    TrialEnd end;
    int code;     /* the CUresult of a TRIAL_DRIVER_ERROR */
    char *detail; /* what happened, unless it passed */
} TrialResult;

void trial_result_clear(TrialResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrialResult, trial_result_clear)

/* Both are NULL if nothing is wrong. */
typedef struct {
    char *problem;
    char *fix;
} TrialDiagnosis;

void trial_diagnosis_clear(TrialDiagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrialDiagnosis, trial_diagnosis_clear)

/* `inside` is a trial that failed where steps run, on the cards that `cards` names. `outside` is the same
 * trial with no sandbox, or NULL if the sandbox is off. */
TrialDiagnosis trial_diagnose(const char *cards, const TrialResult *inside, const TrialResult *outside);
