/* Lets an earlier pass of a gpu_test with the same inputs stand for the cell, and describes a run so that it
 * can stand for later cells. gpu_result_cache.h keeps these descriptions. */
#pragma once

#include "runners/job/steps/card_observer.h"

/* Looks for a pass on this machine's kind of cards: on the job's cards, or if it has none, on those that it
 * would wait for. If there is one, adds the step to `result`, which holds the build job's. It takes no lease.
 */
gboolean gpu_reuse_take_pass(const Job *job, const Recipe *recipe, JobResult *result);

/* Call this just before the step. Returns the start of a pass, or NULL if this run cannot give one. */
json_t *gpu_reuse_begin(const Job *job);
/* Returns the record for gpu_result_cache_store. The outcome's latest step is the one that ran. */
json_t *gpu_reuse_end(json_t *begun, const Outcome *outcome, const CardObserver *observer);
