#include "runners/backend/local/local.h"

/* Added to a GPU job's time limit, to allow for up to four CUDA trials and a driver that hangs. */
#define SPARE_SECONDS 360

Worker *local_start(const Job *job, WorkerDone done, gpointer context)
{
    g_autoptr(json_t) request = job_to_json(job);
    gint64 seconds = job->kind == JOB_GPU_TEST ? job->limits.time + SPARE_SECONDS : 0;
    return worker_start(ROLE_JOB, request, seconds, done, context);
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
