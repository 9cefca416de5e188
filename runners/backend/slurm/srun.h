/* The worker that runs one submission through srun. It ignores srun's exit status, which is 0 when a node
 * dies. */
#pragma once

#include "matrix/model/json_codec.h"

#define ROLE_SRUN "_srun"

/* The request is a Submission, with the "name" of its Slurm job. SIGTERM cancels the job. */
json_t *srun_answer(const json_t *request);
