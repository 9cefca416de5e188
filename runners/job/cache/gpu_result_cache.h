/* Keeps the passes of GPU tests that have `inputs`, and remembers which inputs have failed. They are always
 * kept on the daemon's machine, so that a failure anywhere ends the reuse of a pass everywhere. A cache that
 * cannot be read or written only costs time, so these functions report no errors.
 *
 * The job is a JOB_GPU_TEST. A pass is a document that gpu_reuse.h makes and reads. */
#pragma once

#include "runners/job/job.h"

/* Whether the job's result is stored, and may be one that was stored. */
gboolean gpu_result_cache_applies(const Job *job);

/* An array of the passes that the job may reuse, as far as its inputs and its step tell. */
json_t *gpu_result_cache_find(const Job *job);

/* `record` is a pass, `false` for a run that failed or was flaky, or NULL for one that showed nothing. */
void gpu_result_cache_store(const Job *job, const json_t *record);
