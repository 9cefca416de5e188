#include "runners/job/steps/fetch_network.h"

#include "runners/job/env/fetch_proxies.h"
#include "runners/job/env/wrapper_dir.h"
#include "runners/sandbox/fork_network.h"
#include "runners/system/proxy_variables.h"

/* Notes the restrictions in the log, because a download that they block would not say why it failed. */
static void log_network_limits(const CellAttempt *attempt)
{
    const CellEnv *env = attempt->env;
    if (env->job->sandbox.enabled)
        job_log_note(attempt->log,
                     "step fetch reaches only public addresses and those in sandbox.fork_network, "
                     "since the commit is not the project's own");
    for (const char *const *name = FETCH_PROXY_VARIABLES; *name; name++) {
        const char *ours = g_getenv(*name);
        if (!ours || !*ours)
            continue;
        g_auto(ProxyAddress) proxy = proxy_address_parse(ours);
        if (!g_environ_getenv(env->environment, *name))
            job_log_note(attempt->log,
                         "step fetch gets no %s, since sandbox.fork_network does not list that proxy", *name);
        else if (proxy.login)
            job_log_note(attempt->log, "step fetch gets %s without its login", *name);
    }
}

static ForkNetwork *enter_fork_network(CellEnv *env, GError **error)
{
    g_autoptr(ForkNetwork) network = fork_network_new(env->job->sandbox.fork_network, error);
    if (!network || !wrapper_dir_write_file(env, "resolv.conf", fork_network_resolv_conf(network), error))
        return NULL;
    g_autofree char *resolv_conf = g_build_filename(env->wrapper_dir, "resolv.conf", NULL);
    sandbox_mount(env->sandbox, MOUNT_READ_ONLY, resolv_conf, "/etc/resolv.conf");
    sandbox_start_through(env->sandbox, fork_network_entry(network));
    return g_steal_pointer(&network);
}

gboolean fetch_network_run_step(const CellAttempt *attempt)
{
    CellEnv *env = attempt->env;
    sandbox_allow_network(env->sandbox);
    g_autoptr(GError) error = NULL;
    g_autoptr(ForkNetwork) network = NULL;
    if (env->job->untrusted && env->job->sandbox.enabled && !(network = enter_fork_network(env, &error)))
        return step_end_with_error(attempt, error->message);
    if (env->job->untrusted)
        log_network_limits(attempt);
    return step_run(attempt, STEP_FETCH, env->recipe->fetch);
}
