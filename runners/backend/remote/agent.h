/* Heddle on a cluster's node: it takes one errand over its standard input and output, as wire.h describes,
 * and reads no configuration. */
#pragma once

#include <glib.h>

#define ROLE_NODE "_node"

/* Fails only if it cannot even say what went wrong. */
gboolean agent_serve(GError **error);
