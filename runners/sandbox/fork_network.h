/* Makes a network namespace for a fork's fetch step. slirp4netns connects it to the machine's network, and
 * nftables rules in it enforce the ForkPolicy. A user namespace above the step's owns the network namespace,
 * so the step cannot change the rules. */
#pragma once

#include <glib.h>

typedef struct ForkNetwork ForkNetwork;

/* `listed` is sandbox.fork_network. The error says why the network cannot be made, and what to do. The
 * network's processes end when it is freed, or when this process dies. */
ForkNetwork *fork_network_new(GStrv listed, GError **error);
void fork_network_free(ForkNetwork *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForkNetwork, fork_network_free)

/* The words to put before a command, so that it runs in the network. The network owns them. */
const char *const *fork_network_entry(const ForkNetwork *network);
/* What /etc/resolv.conf must hold there. */
const char *fork_network_resolv_conf(const ForkNetwork *network);
