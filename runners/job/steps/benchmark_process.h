/* Runs a benchmark's script once, on one side. That gives one sample of each benchmark. */
#pragma once

#include "matrix/gpu/card_conditions.h"
#include "runners/job/steps/step.h"

typedef enum {
    PROCESS_MEASURED,
    PROCESS_FAILED, /* the script or its reports gave no figures */
    PROCESS_OUT_OF_TIME,
    PROCESS_STOPPED, /* by a cancellation or by an error of ours */
} ProcessEnd;

typedef struct {
    ProcessEnd end;
    GPtrArray *figures; /* BenchmarkFigure; NULL unless it was measured */
    /* What went wrong, or NULL. A script that fails is still measured if it leaves whole reports. */
    char *problem;
    ObservedClocks clocks; /* of `card` */
} BenchmarkProcess;

/* Writes to the attempt's log, and leaves its outcome alone. */
BenchmarkProcess benchmark_process_run(const CellAttempt *side, const Card *card);
void benchmark_process_clear(BenchmarkProcess *process);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BenchmarkProcess, benchmark_process_clear)
