/* Runs the trial program, which shows whether CUDA starts and a kernel runs. */
#pragma once

#include "matrix/gpu/trial_diagnosis.h"
#include "runners/sandbox/sandbox.h"

/* Eight cards whose driver is not kept loaded can take half of this to start. */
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
/* Only after supervise_prepare, in a process that has no other children. Returns when the program is gone. */
TrialResult cuda_trial_run(const CudaTrial *trial);
