/* Finds the versions of the machine's tools that a build uses besides its toolchains. */
#pragma once

#include "runners/sandbox/sandbox.h"

/* Returns "cmake=3.25.1" and so on, for the tools that steps find on their PATH. Leaves out the tools that
 * `packages` provides; that is a conda prefix, or NULL. */
GStrv host_tools(const char *folder, const SandboxSettings *settings, const char *packages);
