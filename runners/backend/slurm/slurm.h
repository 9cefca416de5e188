/* The back end that runs jobs on a Slurm cluster. Each job has a worker of its own (srun.h). The back end
 * polls Slurm's queue, one poll at a time, to report why jobs wait and to cancel the owner's jobs that have
 * no worker left. */
#pragma once

#include "runners/backend/backend.h"

BackendOpener slurm_open;
