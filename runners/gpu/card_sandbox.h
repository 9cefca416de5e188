/* Puts leased cards and their driver into a sandbox, and tries whether CUDA works there. Calls NVML, and
 * starts the trial program on the terms of cuda_trial_run. */
#pragma once

#include "matrix/gpu/inventory.h"
#include "matrix/gpu/trial_diagnosis.h"
#include "runners/sandbox/sandbox.h"

/* All is borrowed. */
typedef struct {
    Sandbox *sandbox;
    gboolean enabled; /* as in the sandbox's settings */
    const char
        *wrapper_dir; /* a folder with a bin/ in it, for the driver's libraries and the trial program */
    const char *wrapper_dir_inside; /* where the sandbox shows that */
    const char *cuda_inside;        /* where it shows the toolkit, or NULL if it has none */
    const GPtrArray *cards;         /* Card */
} CardSandbox;

/* The errors say what to do. */
gboolean card_sandbox_open(const CardSandbox *target, GError **error);
/* The value of CUDA_VISIBLE_DEVICES. The caller frees it. */
char *card_sandbox_uuids(const CardSandbox *target);
/* The folder, inside, that holds the driver's libraries. The caller frees it. */
char *card_sandbox_libraries(const CardSandbox *target);

/* Runs a kernel on each card, in a sandbox that has been opened. Takes up to twice CUDA_TRIAL_SECONDS. */
TrialDiagnosis card_sandbox_run_trial(const CardSandbox *target);
