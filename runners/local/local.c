#include "runners/local/local.h"

/* Beyond a GPU job's own limit, for up to four CUDA trials and a driver that hangs. */
#define SPARE_SECONDS 360

Child *local_start(const Job *job, ChildDone done, gpointer context)
{
    g_autoptr(json_t) request = job_to_json(job);
    gint64 seconds = job->kind == JOB_GPU_TEST ? job->limits.time + SPARE_SECONDS : 0;
    return child_start(ROLE_JOB, request, seconds, done, context);
}

static Child *start(G_GNUC_UNUSED Backend *backend, const Errand *errand, const Follower *follower)
{
    return local_start(errand->job, follower->done, follower->context);
}

static void close_backend(Backend *backend)
{
    g_free(backend);
}

Backend *local_open(G_GNUC_UNUSED const char *owner)
{
    return g_memdup2(&(Backend){start, close_backend}, sizeof(Backend));
}
