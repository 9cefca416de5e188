/* The back end that runs jobs on a Slurm cluster. Each has a child of its own (srun.h). One survey at a time
 * tells all that wait why they do, and cancels the owner's jobs that no child is left for. */
#pragma once

#include "runners/backend/backend.h"

BackendOpener slurm_open;
