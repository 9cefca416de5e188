/* Decides where a fork's commit may connect: to public addresses, and to what `sandbox.fork_network` lists.
 * The machine's own addresses and its proxies do not count as public. */
#pragma once

#include "runners/sandbox/address_range.h"

typedef struct {
    AddressRange *range;
    gboolean allowed;
} AddressRule;

typedef struct {
    GPtrArray *listed; /* AddressRange */
    /* AddressRule: the first rule that holds an address decides; an address with no rule is refused. */
    GPtrArray *rules;
    gboolean has_ipv6; /* whether the machine has IPv6 beyond its own link */
} ForkPolicy;

/* `listed` are texts for address_range_parse, or NULL. `own` and `proxies` hold AddressRanges. */
ForkPolicy *fork_policy_new(GStrv listed, const GPtrArray *own, const GPtrArray *proxies);
/* Makes the policy from this machine's addresses and the proxies in this process's environment. Looks up the
 * proxies' names. */
ForkPolicy *fork_policy_load(GStrv listed, GError **error);
void fork_policy_free(ForkPolicy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForkPolicy, fork_policy_free)

gboolean fork_policy_allows(const ForkPolicy *policy, GInetAddress *address, guint16 port);

/* The value of a proxy variable that a fork gets: NULL unless the proxy is listed, and always without its
 * login. The caller frees it. */
char *fork_policy_proxy(GStrv listed, const char *value);
