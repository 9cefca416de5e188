/* The child that has one errand run through srun. srun's exit status is never looked at: it is 0 when a node
 * dies. */
#pragma once

#include "matrix/model/json_codec.h"

#define ROLE_SRUN "_srun"

/* The request is an Errand, with the "name" of its Slurm job. SIGTERM cancels it. */
json_t *srun_answer(const json_t *request);
