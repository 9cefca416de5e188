#include "runners/job/card_requirements.h"

GpuRequirements *card_requirements_new(const Job *job, const Recipe *recipe, const Manifest *manifest)
{
    gboolean benchmark = job->benchmark.active;
    GpuRequirements *requirements =
        gpu_requirements_new(benchmark ? &recipe->benchmark.step : &recipe->gpu_test, job->axes, manifest);
    requirements->native_only = benchmark;
    return requirements;
}
