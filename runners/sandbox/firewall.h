/* Generates the nftables rules and the resolv.conf of a fork's network namespace, as text. */
#pragma once

#include "runners/sandbox/fork_policy.h"

/* The link between the namespace and slirp4netns. On this link, the addresses of slirp4netns represent the
 * machine's loopback and name server. The IPv6 range is fixed in slirp4netns, and the IPv4 range is unlikely
 * to be in use. */
#define LINK_DEVICE "tap0"
#define LINK_IPV4_RANGE "198.19.255.0/24"
#define LINK_IPV4_GATEWAY "198.19.255.2"
#define LINK_IPV4_DNS "198.19.255.3"
#define LINK_IPV4_OWN "198.19.255.100/24"
#define LINK_IPV6_RANGE "fd00::/64"
#define LINK_IPV6_GATEWAY "fd00::2"
#define LINK_IPV6_DNS "fd00::3"
#define LINK_IPV6_OWN "fd00::100/64"

/* The machine's resolv.conf, with slirp4netns in place of each name server that only the machine can address.
 * The caller frees it. */
char *firewall_resolv_conf(const char *machines);

/* Rules for `nft -f` that enforce the policy, and allow port 53 of the name servers in `resolv_conf` (from
 * firewall_resolv_conf). The caller frees the text. */
char *firewall_rules(const ForkPolicy *policy, const char *resolv_conf);

/* Whether the rules forward any port of the namespace's loopback to the machine's loopback. */
gboolean firewall_forwards_loopback(const ForkPolicy *policy);
/* FALSE for a loopback range that the rules cannot forward, such as 127.0.0.2 or ::1. */
gboolean firewall_can_open(const AddressRange *range);
