/* The agent is the Heddle process on a cluster's node. It runs one submission, which it receives over its
 * standard input and output (see protocol.h). It reads no configuration. */
#pragma once

#include <glib.h>

#define ROLE_NODE "_node"

/* Fails only if the agent cannot report the problem to the daemon. */
gboolean agent_serve(GError **error);
