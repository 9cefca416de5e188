#include "runners/backend/slurm/slurm.h"

#include "runners/backend/slurm/client.h"
#include "runners/backend/slurm/srun.h"

#define POLL_EVERY_MS 2000
#define POLL_SECONDS 60

typedef struct {
    Backend backend;
    char *prefix;              /* of the names of the owner's jobs, whichever process started them */
    GHashTable *tracked_jobs;  /* TrackedJob, by its name */
    GStrv orphans;             /* ids of jobs with no worker, for the next poll to cancel */
    gboolean may_have_orphans; /* whether another poll must look for orphans */
    Worker *poll_worker;       /* NULL unless a poll is running */
    guint timer;
} Slurm;

typedef struct {
    Slurm *slurm;
    char *name, *pool;
    JobCallbacks callbacks;
    char *reason; /* the last reason given to on_wait */
    gboolean started;
} TrackedJob;

static void poll_queue(Slurm *slurm);

static gboolean is_waiting(G_GNUC_UNUSED gpointer name, gpointer tracked, G_GNUC_UNUSED gpointer context)
{
    return !((const TrackedJob *)tracked)->started;
}

static gboolean on_timer(gpointer context)
{
    Slurm *slurm = context;
    slurm->timer = 0;
    if (slurm->may_have_orphans || g_hash_table_find(slurm->tracked_jobs, is_waiting, NULL))
        poll_queue(slurm);
    return G_SOURCE_REMOVE;
}

static void poll_queue_later(Slurm *slurm)
{
    if (!slurm->timer && !slurm->poll_worker)
        slurm->timer = g_timeout_add(POLL_EVERY_MS, on_timer, slurm);
}

/* If `why` is NULL, reports that the job has started. */
static void report_wait(TrackedJob *tracked, const char *why)
{
    g_autofree char *reason =
        why ? g_strdup_printf("waiting for Slurm in pool %s: %s", tracked->pool, why) : NULL;
    if (tracked->started)
        return;
    tracked->started = !why;
    if (g_strcmp0(reason, tracked->reason) == 0)
        return;
    g_free(tracked->reason);
    tracked->reason = g_steal_pointer(&reason);
    tracked->callbacks.on_wait(tracked->reason, tracked->callbacks.context);
}

static void report_poll_failure(G_GNUC_UNUSED gpointer name, gpointer tracked, gpointer why)
{
    report_wait(tracked, why);
}

static void update_jobs(Slurm *slurm, const json_t *jobs)
{
    g_autoptr(GStrvBuilder) orphans = g_strv_builder_new();
    size_t i;
    const json_t *job;
    json_array_foreach (jobs, i, job) {
        const char *state = peek_text(job, "state");
        TrackedJob *tracked = g_hash_table_lookup(slurm->tracked_jobs, peek_text(job, "name"));
        if (g_str_equal(state, "COMPLETING"))
            continue;
        if (!tracked)
            g_strv_builder_add(orphans, peek_text(job, "id"));
        else if (g_str_equal(state, "PENDING"))
            report_wait(tracked, peek_text(job, "reason"));
        else
            report_wait(tracked, g_str_equal(state, "CONFIGURING") ? "the node is starting up" : NULL);
    }
    g_strfreev(slurm->orphans);
    slurm->orphans = g_strv_builder_end(orphans);
    slurm->may_have_orphans |= *slurm->orphans != NULL;
}

static void on_queue_polled(const json_t *answer, const GError *failure, gpointer context)
{
    Slurm *slurm = context;
    slurm->poll_worker = NULL;
    const char *problem = answer ? peek_text(answer, "error") : failure->message;
    if (problem) {
        slurm->may_have_orphans = TRUE;
        g_hash_table_foreach(slurm->tracked_jobs, report_poll_failure, (gpointer)problem);
    } else {
        update_jobs(slurm, json_object_get(answer, "jobs"));
    }
    poll_queue_later(slurm);
}

static void poll_queue(Slurm *slurm)
{
    g_autoptr(json_t) request =
        json_pack("{ss so}", "prefix", slurm->prefix, "cancel", encode_strv(slurm->orphans));
    slurm->may_have_orphans = FALSE;
    slurm->poll_worker = worker_start(ROLE_SQUEUE, request, POLL_SECONDS, on_queue_polled, slurm);
}

static void on_done(const json_t *answer, const GError *failure, gpointer context)
{
    TrackedJob *tracked = context;
    Slurm *slurm = tracked->slurm;
    g_hash_table_remove(slurm->tracked_jobs, tracked->name);
    slurm->may_have_orphans = TRUE;
    poll_queue_later(slurm);
    report_wait(tracked, NULL);
    tracked->callbacks.done(answer, failure, tracked->callbacks.context);
    g_free(tracked->name);
    g_free(tracked->pool);
    g_free(tracked->reason);
    g_free(tracked);
}

static Worker *start(Backend *backend, const Submission *submission, const JobCallbacks *callbacks)
{
    Slurm *slurm = (Slurm *)backend;
    TrackedJob *tracked = g_new(TrackedJob, 1);
    *tracked = (TrackedJob){
        .slurm = slurm,
        .name = g_strdup_printf("%s%08x%08x", slurm->prefix, g_random_int(), g_random_int()),
        .pool = g_strdup(submission->pool->name),
        .callbacks = *callbacks,
    };
    g_hash_table_insert(slurm->tracked_jobs, tracked->name, tracked);
    poll_queue_later(slurm);
    g_autoptr(json_t) request = submission_to_json(submission);
    json_object_set_new(request, "name", json_string(tracked->name));
    return worker_start(ROLE_SRUN, request, 0, on_done, tracked);
}

static void close_backend(Backend *backend)
{
    Slurm *slurm = (Slurm *)backend;
    if (slurm->poll_worker)
        worker_stop(slurm->poll_worker);
    while (slurm->poll_worker)
        g_main_context_iteration(NULL, TRUE);
    g_clear_handle_id(&slurm->timer, g_source_remove);
    g_hash_table_unref(slurm->tracked_jobs);
    g_strfreev(slurm->orphans);
    g_free(slurm->prefix);
    g_free(slurm);
}

Backend *slurm_open(const char *owner)
{
    /* One user may have a Heddle with the same home on each of several machines. */
    g_autofree char *identity = g_strjoin(":", g_get_host_name(), owner, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    Slurm *slurm = g_new(Slurm, 1);
    *slurm = (Slurm){
        .backend = {start, close_backend},
        .prefix = g_strdup_printf("heddle-%.12s-", hash),
        .tracked_jobs = g_hash_table_new(g_str_hash, g_str_equal),
    };
    poll_queue(slurm);
    return &slurm->backend;
}
