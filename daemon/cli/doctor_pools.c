#include "daemon/cli/doctor.h"
#include "matrix/gpu/inventory.h"
#include "matrix/model/each.h"
#include "runners/backend/registry/backends.h"
#include "runners/gpu/card_check.h"

#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#define TRIAL_WAIT_SECONDS 60
/* How many files the daemon holds open for each job in a pool, and for everything else. */
#define FILES_PER_JOB 2
#define OTHER_FILES 512

typedef struct {
    const Pool *pool;
    gboolean over;
    json_t *answer;
    char *failure;
} PoolTrial;

static void on_wait(G_GNUC_UNUSED const char *reason, G_GNUC_UNUSED gpointer context)
{
}

static void on_done(const json_t *answer, const GError *error, gpointer context)
{
    PoolTrial *trial = context;
    trial->over = TRUE;
    trial->answer = json_incref((json_t *)answer);
    trial->failure =
        answer ? decode_text(json_object_get(answer, "outcome"), "reason") : g_strdup(error->message);
}

/* The trial job asks for the same resources as a real job, except for the time. */
static void start_trial(Backends *backends, const Config *config, PoolTrial *trial)
{
    Pool pool = *trial->pool;
    pool.wait = MIN(pool.wait, TRIAL_WAIT_SECONDS);
    Submission submission = {.pool = &pool,
                             .sandbox = config_sandbox(config),
                             .cards = pool_has_cards(&pool),
                             .memory = config->memory_limit};
    backends_start(backends, &submission, &(JobCallbacks){on_wait, on_done, trial});
}

static void report_cards(DoctorContext *doctor, const Pool *pool, const json_t *facts)
{
    g_autoptr(GpuInventory) gpu_inventory = gpu_inventory_from_json(json_object_get(facts, "cards"));
    g_autofree char *cuda = cuda_release_name(gpu_inventory->cuda);
    EACH (const Card, card, gpu_inventory->cards) {
        g_autofree char *title = card_title(card);
        g_autofree char *memory = g_format_size_full(card->memory, G_FORMAT_SIZE_IEC_UNITS);
        doctor_report(doctor, DOCTOR_OK, NULL, "%s: was granted %s, sm_%d, %s; driver %s, for CUDA up to %s",
                      pool->name, title, card->sm, memory, gpu_inventory->driver, cuda);
    }
    g_auto(CardCheck) check = card_check_from_json(json_object_get(facts, "card_check"));
    const char *node = peek_text(facts, "node");
    if (check.diagnosis.problem)
        doctor_report(doctor, DOCTOR_WARNING, check.diagnosis.fix, "%s: on %s, %s", pool->name, node,
                      check.diagnosis.problem);
    else
        doctor_report(doctor, DOCTOR_OK, NULL, "%s: %s", pool->name,
                      check.skipped ? "that card is in use, so no trial kernel was run"
                                    : "a trial kernel ran on it");
}

static void report_trial(DoctorContext *doctor, const PoolTrial *trial)
{
    const Pool *pool = trial->pool;
    const json_t *facts = trial->answer;
    const char *node = peek_text(facts, "node");
    if (trial->failure) {
        doctor_report(
            doctor, DOCTOR_WARNING,
            node ? "install this version of Heddle on the pool's nodes, and check the pool in config.yml"
                 : "compare the pool, and limits.memory, in config.yml with what `sinfo -Nl` lists",
            "%s: %s", pool->name, trial->failure);
        return;
    }
    doctor_report(doctor, DOCTOR_OK, NULL, "%s: a trial job ran on %s, an %s node, in %s; memory limit: %s",
                  pool->name, node, pool->cpu, peek_text(facts, "folder"), peek_text(facts, "memory"));
    if (doctor->config->sandbox && peek_text(facts, "sandbox"))
        doctor_report(doctor, DOCTOR_WARNING, peek_text(facts, "sandbox"),
                      "%s: bubblewrap does not work on %s", pool->name, node);
    if (!decode_boolean(facts, "toolchains"))
        doctor_report(doctor, DOCTOR_WARNING, "mount it there, or remove the pool's `toolchains`",
                      "%s: %s cannot read %s, and will install its own", pool->name, node, pool->toolchains);
    if (peek_text(facts, "cache"))
        doctor_report(doctor, DOCTOR_WARNING, peek_text(facts, "cache"),
                      "%s: %s cannot use the pool's cache, and will keep its own", pool->name, node);
    if (pool_has_cards(pool))
        report_cards(doctor, pool, facts);
}

static void check_open_files(DoctorContext *doctor)
{
    const GPtrArray *pools = doctor->config->pools;
    int jobs = pools_count_jobs(pools, FALSE) + pools_count_jobs(pools, TRUE);
    rlim_t needed = (rlim_t)jobs * FILES_PER_JOB + OTHER_FILES;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed)
        doctor_report(doctor, DOCTOR_WARNING, "raise `ulimit -n`, or the service's LimitNOFILE",
                      "%d jobs at once need %ju open files, and the limit is %ju", jobs, (uintmax_t)needed,
                      (uintmax_t)limit.rlim_cur);
}

void doctor_check_pools(DoctorContext *doctor)
{
    const Config *config = doctor->config;
    guint count = config->pools->len;
    if (count == 0) {
        doctor_report(doctor, DOCTOR_OK, NULL, "there are none, so every job runs on this machine");
        return;
    }
    /* The owner is not the home itself. Otherwise the jobs of a running daemon would look like leftover
     * jobs. */
    g_autofree char *owner = g_strdup_printf("%s/doctor-%d", config->home, getpid());
    g_autoptr(Backends) backends = backends_open(config->pools, owner);
    g_autofree PoolTrial *trials = g_new0(PoolTrial, count);
    for (guint i = 0; i < count; i++) {
        trials[i].pool = config->pools->pdata[i];
        start_trial(backends, config, &trials[i]);
    }
    for (PoolTrial *trial = trials; trial < trials + count; trial++) {
        while (!trial->over)
            g_main_context_iteration(NULL, TRUE);
        report_trial(doctor, trial);
        json_decref(trial->answer);
        g_free(trial->failure);
    }
    check_open_files(doctor);
}
