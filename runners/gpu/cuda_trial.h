/* Runs the trial program, which shows whether CUDA starts and a kernel runs. */
#pragma once

#include "matrix/gpu/trial_diagnosis.h"
#include "runners/sandbox/sandbox.h"

/* Starting eight cards can take half of this time if their driver is not kept loaded. */
#define CUDA_TRIAL_SECONDS 60

/* Paths are as the sandbox shows them. */
typedef struct {
    Sandbox *sandbox;
    const char *program;
    const char *library_path;
    const char *uuids; /* of the cards, with commas between */
    int seconds;
} CudaTrial;

gboolean cuda_trial_write_program(const char *path, GError **error);
/* Call it only after supervise_prepare, in a process that has no other children. Returns when the program has
 * ended. */
TrialResult cuda_trial_run(const CudaTrial *trial);
