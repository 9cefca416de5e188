#include "runners/backend/registry/backends.h"

#include "matrix/model/each.h"
#include "runners/backend/local/local.h"
#include "runners/backend/slurm/slurm.h"

const char *const BACKEND_NAMES[] = {"slurm", NULL};
static BackendOpener *const OPENERS[] = {slurm_open};

struct Backends {
    Backend *local;
    Backend *others[G_N_ELEMENTS(OPENERS)]; /* NULL for a back end that no pool uses */
    int spare_capacity[MAX_POOLS];
};

static int backend_index(const Pool *pool)
{
    return decode_name(BACKEND_NAMES, pool->backend, 0);
}

Backends *backends_open(const GPtrArray *pools, const char *owner)
{
    Backends *backends = g_new0(Backends, 1);
    backends->local = local_open(owner);
    EACH (const Pool, pool, pools) {
        backends->spare_capacity[pool->index] = pool->jobs;
        if (!backends->others[backend_index(pool)])
            backends->others[backend_index(pool)] = OPENERS[backend_index(pool)](owner);
    }
    return backends;
}

void backends_close(Backends *backends)
{
    backends->local->close(backends->local);
    for (gsize i = 0; i < G_N_ELEMENTS(OPENERS); i++)
        if (backends->others[i])
            backends->others[i]->close(backends->others[i]);
    g_free(backends);
}

/* A job that counts against a pool's capacity. */
typedef struct {
    int *spare_capacity;
    JobCallbacks callbacks;
} PoolJob;

static void on_wait(const char *reason, gpointer context)
{
    const PoolJob *pool_job = context;
    pool_job->callbacks.on_wait(reason, pool_job->callbacks.context);
}

static void on_done(const json_t *answer, const GError *error, gpointer context)
{
    g_autofree PoolJob *pool_job = context;
    ++*pool_job->spare_capacity;
    pool_job->callbacks.done(answer, error, pool_job->callbacks.context);
}

Worker *backends_start(Backends *backends, const Submission *submission, const JobCallbacks *callbacks)
{
    if (!submission->pool)
        return backends->local->start(backends->local, submission, callbacks);
    PoolJob *pool_job = g_new(PoolJob, 1);
    *pool_job = (PoolJob){&backends->spare_capacity[submission->pool->index], *callbacks};
    --*pool_job->spare_capacity;
    Backend *backend = backends->others[backend_index(submission->pool)];
    return backend->start(backend, submission, &(JobCallbacks){on_wait, on_done, pool_job});
}

const int *backends_spare_capacity(const Backends *backends)
{
    return backends->spare_capacity;
}
