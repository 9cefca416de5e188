/* Puts leased cards and their driver into a sandbox, and tests whether CUDA works there. It calls NVML and
 * cuda_trial_run, so their conditions apply. */
#pragma once

#include "matrix/gpu/inventory.h"
#include "matrix/gpu/trial_diagnosis.h"
#include "runners/sandbox/sandbox.h"

/* Every member is borrowed. */
typedef struct {
    Sandbox *sandbox;
    gboolean enabled; /* as in the sandbox's settings */
    const char
        *wrapper_dir; /* a folder with a bin/ in it, for the driver's libraries and the trial program */
    const char *wrapper_dir_inside; /* the path of `wrapper_dir` in the sandbox */
    const char *cuda_inside;        /* the path of the toolkit in the sandbox, or NULL if there is none */
    const GPtrArray *cards;         /* Card */
} CardSandbox;

/* The errors say what to do. */
gboolean card_sandbox_open(const CardSandbox *target, GError **error);
/* The value of CUDA_VISIBLE_DEVICES. The caller frees it. */
char *card_sandbox_uuids(const CardSandbox *target);
/* The folder in the sandbox that holds the driver's libraries. The caller frees it. */
char *card_sandbox_libraries(const CardSandbox *target);

/* Runs a kernel on each card, in a sandbox that has been opened. Takes up to twice CUDA_TRIAL_SECONDS. */
TrialDiagnosis card_sandbox_run_trial(const CardSandbox *target);
