/* What a GPU job asks of its cards. The job runs a cell's gpu_test or its benchmark. */
#pragma once

#include "matrix/gpu/compat.h"
#include "runners/job/job.h"

/* `recipe` is the cell's own, and the result borrows from it. `manifest` is that of the built cell. */
GpuRequirements *card_requirements_new(const Job *job, const Recipe *recipe, const Manifest *manifest);
