/* The daemon's toolchains, for its handlers. */
#pragma once

#include "daemon/config/config.h"

/* As `heddle toolchain list --json` prints them; the caller owns the document. Finding them runs compilers,
 * so a child does it, under a deadline, and its answer serves for a few seconds. */
json_t *toolchain_query_list(const Config *config, GError **error);
