#include "runners/backend/local/local.h"

/* Added to a GPU job's time limit, to allow for up to four CUDA trials and a driver that hangs. */
#define GPU_SPARE_SECONDS 360

gint64 local_job_seconds(const Job *job)
{
    return job->kind == JOB_GPU_TEST ? job->limits.time + GPU_SPARE_SECONDS
                                     : submission_seconds(&(Submission){.job = (Job *)job});
}

Worker *local_start(const Job *job, WorkerDone done, gpointer context)
{
    g_autoptr(json_t) request = job_to_json(job);
    return worker_start(ROLE_JOB, request, local_job_seconds(job), done, context);
}

static Worker *start(G_GNUC_UNUSED Backend *backend, const Submission *submission,
                     const JobCallbacks *callbacks)
{
    return local_start(submission->job, callbacks->done, callbacks->context);
}

static void close_backend(Backend *backend)
{
    g_free(backend);
}

Backend *local_open(G_GNUC_UNUSED const char *owner)
{
    return g_memdup2(&(Backend){start, close_backend}, sizeof(Backend));
}
