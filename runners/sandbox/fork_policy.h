/* Where a fork's commit may connect: to public addresses, and to what `sandbox.fork_network` lists. The
 * machine's own addresses and its proxies do not count as public. */
#pragma once

#include "runners/sandbox/address_range.h"

typedef struct {
    AddressRange *range;
    gboolean allowed;
} AddressRule;

typedef struct {
    GPtrArray *listed; /* AddressRange */
    GPtrArray *rules;  /* AddressRule: the first that holds an address decides, and with none it is refused */
    gboolean has_ipv6; /* whether the machine has IPv6 beyond its own link */
} ForkPolicy;

/* `listed` are texts for address_range_parse, or NULL. `own` and `proxies` hold AddressRanges. */
ForkPolicy *fork_policy_new(GStrv listed, const GPtrArray *own, const GPtrArray *proxies);
/* With this machine's addresses, and the proxies in this process's environment, whose names it looks up. */
ForkPolicy *fork_policy_load(GStrv listed, GError **error);
void fork_policy_free(ForkPolicy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForkPolicy, fork_policy_free)

gboolean fork_policy_allows(const ForkPolicy *policy, GInetAddress *address, guint16 port);

/* What a fork gets of a proxy variable's value: NULL unless the proxy is listed, and never its login. The
 * caller frees it. */
char *fork_policy_proxy(GStrv listed, const char *value);
