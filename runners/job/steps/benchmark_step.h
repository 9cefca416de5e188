/* Runs the base and the head of a benchmark in turn, round after round, on cards that the job has leased. */
#pragma once

#include "runners/job/steps/step.h"

/* The job's workspace holds the sides; see benchmark_options.h. The attempt's outcome must have a
 * BenchmarkRun, which this fills. The base runs only if its state is BENCHMARK_RUN_COMPARED. Adds the step to
 * the outcome. Returns FALSE, and concludes the outcome, only if the job was cancelled or Heddle failed.
 * `leased_at` is on the monotonic clock. */
gboolean benchmark_step_run(const CellAttempt *attempt, const GPtrArray *cards, gint64 leased_at);
