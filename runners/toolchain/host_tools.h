/* What the machine brings to a build besides its toolchains. */
#pragma once

#include "runners/sandbox/sandbox.h"

/* {"cmake": "3.25.1", ...} for the tools that steps find on their PATH, less those that `packages`, a
 * prefix or NULL, puts before them. */
json_t *host_tools(const char *folder, const SandboxSettings *settings, const char *packages);
