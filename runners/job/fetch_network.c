#include "runners/job/fetch_network.h"

#include "runners/job/kit.h"
#include "runners/sandbox/fork_network.h"
#include "runners/sandbox/fork_policy.h"
#include "runners/system/proxy_variables.h"

static const char *const PROXIES[] = {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", NULL};
static const char *const EXCEPTIONS[] = {"no_proxy", "NO_PROXY", NULL};

void fetch_network_set_proxies(const Job *job, GStrv *environment)
{
    gboolean any = !job->untrusted;
    for (const char *const *name = PROXIES; *name; name++) {
        const char *ours = g_getenv(*name);
        g_autofree char *value =
            ours && job->untrusted ? fork_policy_proxy(job->sandbox.fork_network, ours) : g_strdup(ours);
        if (value)
            *environment = g_environ_setenv(*environment, *name, value, TRUE);
        any |= value != NULL;
    }
    for (const char *const *name = EXCEPTIONS; any && *name; name++)
        if (g_getenv(*name))
            *environment = g_environ_setenv(*environment, *name, g_getenv(*name), TRUE);
}

/* A download that fails for these reasons would otherwise not say why. */
static void note_what_is_withheld(const Attempt *attempt)
{
    const Stage *stage = attempt->stage;
    if (stage->job->sandbox.enabled)
        job_log_note(attempt->log,
                     "step fetch reaches only public addresses and those in sandbox.fork_network, "
                     "since the commit is not the project's own");
    for (const char *const *name = PROXIES; *name; name++) {
        const char *ours = g_getenv(*name);
        if (!ours || !*ours)
            continue;
        g_auto(ProxyAddress) proxy = proxy_address_parse(ours);
        if (!g_environ_getenv(stage->environment, *name))
            job_log_note(attempt->log,
                         "step fetch gets no %s, since sandbox.fork_network does not list that proxy", *name);
        else if (proxy.login)
            job_log_note(attempt->log, "step fetch gets %s without its login", *name);
    }
}

static ForkNetwork *enter_fork_network(Stage *stage, GError **error)
{
    g_autoptr(ForkNetwork) network = fork_network_new(stage->job->sandbox.fork_network, error);
    if (!network || !kit_write_file(stage, "resolv.conf", fork_network_resolv_conf(network), error))
        return NULL;
    g_autofree char *resolv_conf = g_build_filename(stage->kit, "resolv.conf", NULL);
    sandbox_mount(stage->sandbox, MOUNT_READ_ONLY, resolv_conf, "/etc/resolv.conf");
    sandbox_start_through(stage->sandbox, fork_network_entry(network));
    return g_steal_pointer(&network);
}

gboolean fetch_network_run_step(const Attempt *attempt)
{
    Stage *stage = attempt->stage;
    sandbox_allow_network(stage->sandbox);
    g_autoptr(GError) error = NULL;
    g_autoptr(ForkNetwork) network = NULL;
    if (stage->job->untrusted && stage->job->sandbox.enabled &&
        !(network = enter_fork_network(stage, &error)))
        return step_give_up(attempt, error->message);
    if (stage->job->untrusted)
        note_what_is_withheld(attempt);
    return step_run(attempt, STEP_FETCH, stage->recipe->fetch);
}
