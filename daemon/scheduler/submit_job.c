#include "daemon/scheduler/submit_job.h"

#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/toolchains.h"

/* Returns a lock for the exact toolchain that the cell was built with, or would get on this machine. NULL if
 * this machine cannot tell. */
static json_t *pin_toolchain(const Job *job, const Pool *pool)
{
    if (job->kind == JOB_GPU_TEST) {
        g_auto(JobResult) built;
        job_result_from_json(&built, job->gpu.built);
        return built.manifest ? json_incref(built.manifest->inputs.lock) : NULL;
    }
    return g_str_equal(pool->cpu, job->inventory->cpu) ? toolchains_lock_cell(job->inventory, job->axes)
                                                       : NULL;
}

/* A node may get a pinned image even for a fork, since the fork has been granted that very image already. */
static json_t *describe_images(const SchedulerSettings *settings, const char *project, const Job *job,
                               gboolean pinned)
{
    ImageSettings images = config_toolchains(settings->config).images;
    images.access.project = settings->interactive ? NULL : project;
    images.access.fork = job->untrusted && !settings->interactive && !pinned;
    return image_settings_to_json(&images);
}

Worker *submit_job(const SchedulerContext *shared, const char *project, Submission submission,
                   const JobCallbacks *callbacks)
{
    const Config *config = shared->settings.config;
    g_autoptr(json_t) pins = submission.pool ? pin_toolchain(submission.job, submission.pool) : NULL;
    g_autofree char *lock = pins ? lock_file_to_text(pins) : NULL;
    submission.lock = lock ? lock : submission.lock;
    /* A node may always install a pinned toolchain, since it has been installed once already, with the
     * operator's permission. */
    submission.install = lock || (config->install_toolchains && !submission.job->untrusted);
    submission.conda_channel = config->conda_channel;
    submission.nvidia_mirror = config->nvidia_mirror;
    g_autoptr(json_t) images =
        submission.pool ? describe_images(&shared->settings, project, submission.job, lock != NULL) : NULL;
    submission.images = images;
    submission.memory = submission.job->limits.memory;
    return backends_start(shared->backends, &submission, callbacks);
}
