/* Decides whether a cell's benchmark runs, against which commit, and on what terms that commit is built. */
#pragma once

#include "daemon/scheduler/active_build_state.h"

/* Why a cell with a benchmark step leaves it out, or NULL. The caller frees the sentence. */
char *benchmark_explain_left_out(const RunningJob *job);

/* The CheckoutRequest for the base. */
json_t *benchmark_base_checkout(const ActiveBuild *active, const char *commit);
/* Turns the settings of the head's job into those of a job of the base. `fetched` is the manifest of the
 * base's fetch job, or NULL for that job itself. The job borrows from it. */
void benchmark_base_adapt_job(const ActiveBuild *active, const Manifest *fetched, Job *job);
