/* The benchmark phase of a cell, which follows its passed tests. If a card runs the cell's code natively, the
 * base is checked out and built, and so is the head unless the cell's build job saved it. Then the two wait
 * for the card. Whatever happens here, the cell stays passed. See benchmark_options.h for the jobs. */
#pragma once

#include "daemon/scheduler/active_build_state.h"
#include "daemon/scheduler/policy.h"

/* Call it before a cell's build job starts. If the head's side is worth saving, it sets the job's
 * `benchmark_folder`, and asks for that in its request. */
void benchmark_phase_expect(RunningJob *job);

/* Returns FALSE if the cell has no benchmark or skips it, which `result` then says. Otherwise it takes what
 * `result` holds, and later calls `done` from the main loop with the cell's result and `job`. That result is
 * CELL_CANCELLED if a requeue of the build cut the benchmark short, and the cell has an attempt left. */
gboolean benchmark_phase_start(RunningJob *job, JobResult *result, void (*done)(JobResult *, gpointer));
/* If the build is stopping, stops its phases. Their `done` is still called. */
void benchmark_phase_stop_all(const ActiveBuild *active);

/* How many of the build's benchmarks wait for a card or run on one. */
int benchmark_phase_count_gpu_phases(const ActiveBuild *active);
/* Adds the jobs of the build's phases that could start now. */
void benchmark_phase_add_to_candidate(const ActiveBuild *active, Candidate *candidate);
/* Starts one of those, in the pool or, if that is NULL, on this machine. */
void benchmark_phase_start_job(ActiveBuild *active, Pool *pool, const PolicyDecision *decision);
