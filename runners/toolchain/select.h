/* Picks the toolchain that a wish gets: the lock's, or else the one that its name stands for. */
#pragma once

#include "runners/toolchain/catalog.h"
#include "runners/toolchain/toolchains.h"

/* Installs what is missing, if the settings allow it and the wish is needed. The result is borrowed from the
 * catalog, which grows by what is installed, and has its pin. The error names the command to run. */
Toolchain *select_by_name(const ToolchainSettings *settings, GPtrArray *catalog,
                          const ToolchainRequest *request, GError **error);
Toolchain *select_by_lock(const ToolchainSettings *settings, GPtrArray *catalog,
                          const ToolchainRequest *request, const json_t *lock, GError **error);
