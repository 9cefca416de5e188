#include "runners/job/env/fetch_proxies.h"

#include "runners/sandbox/fork_policy.h"

const char *const FETCH_PROXY_VARIABLES[] = {"http_proxy",  "https_proxy", "all_proxy", "HTTP_PROXY",
                                             "HTTPS_PROXY", "ALL_PROXY",   NULL};
static const char *const EXCEPTIONS[] = {"no_proxy", "NO_PROXY", NULL};

void fetch_proxies_set(const Job *job, GStrv *environment)
{
    gboolean any = !job->untrusted;
    for (const char *const *name = FETCH_PROXY_VARIABLES; *name; name++) {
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
