/* The settings of a fork's network namespace, as text: its nftables rules and its resolv.conf. */
#pragma once

#include "runners/sandbox/fork_policy.h"

/* The link between the namespace and slirp4netns, whose addresses on it stand for the machine's loopback and
 * its name server. The IPv6 range is fixed in slirp4netns, and the IPv4 one is unlikely to be in use. */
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

/* For `nft -f`: the policy, and port 53 of the name servers in the result of firewall_resolv_conf. The caller
 * frees it. */
char *firewall_rules(const ForkPolicy *policy, const char *resolv_conf);

/* Whether those rules lead any port of the namespace's loopback to the machine's. */
gboolean firewall_forwards_loopback(const ForkPolicy *policy);
/* FALSE for a loopback range that they cannot lead there, such as 127.0.0.2 or ::1. */
gboolean firewall_can_open(const AddressRange *range);
