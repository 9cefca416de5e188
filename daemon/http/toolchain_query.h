/* Lists the daemon's toolchains for HTTP handlers. */
#pragma once

#include "daemon/config/config.h"

/* Returns what `heddle toolchain list --json` prints. The caller owns the document. Finding toolchains runs
 * compilers, so a child process does it under a deadline, and the answer is cached for a few seconds. */
json_t *toolchain_query_list(const Config *config, GError **error);
