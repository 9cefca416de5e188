/* Finds the versions of the machine's tools that a build uses besides its toolchains. */
#pragma once

#include "runners/sandbox/sandbox.h"

/* Returns "cmake=3.25.1" and so on, for the machine's tools that steps find on their PATH. */
GStrv host_tools(const char *folder, const SandboxSettings *settings);
/* The names of those tools that a conda prefix provides. */
GStrv host_tools_in_prefix(const char *prefix);
