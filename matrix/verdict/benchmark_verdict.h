/* Decides whether each benchmark got slower, and whether to go on measuring.
 *
 * A sample is one process. The two processes of a pair run one after the other, so a slow drift of the card
 * leaves their ratio alone. The side that goes first must alternate from pair to pair. */
#pragma once

#include "matrix/model/benchmark.h"

#define BENCHMARK_MAX_ROUNDS 4

/* Sets the verdicts and counts from the samples so far, and puts the most important results first. Unless the
 * run's state is BENCHMARK_RUN_COMPARED, each benchmark of the head is only `measured` or `failed`. */
void benchmark_run_judge(BenchmarkRun *run);

/* Whether another round may settle a verdict. Judge the run first. */
gboolean benchmark_run_wants_round(const BenchmarkRun *run);
