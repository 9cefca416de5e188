/* Selects the toolchain for a request: the one that the lock pins, or else the one that the name refers
 * to. */
#pragma once

#include "runners/toolchain/catalog.h"
#include "runners/toolchain/toolchains.h"

/* These two install what is missing, if the settings allow it and the request is `needed`. What they install
 * is added to the catalog. The result is borrowed from the catalog, and has its pin. The error names the
 * command to run. */
Toolchain *select_by_name(const ToolchainSettings *settings, GPtrArray *catalog,
                          const ToolchainRequest *request, GError **error);
Toolchain *select_by_lock(const ToolchainSettings *settings, GPtrArray *catalog,
                          const ToolchainRequest *request, const json_t *lock, GError **error);
/* For a compiler that neither an image nor the catalog has. It gets the fallback of that name, so that cells
 * on the machine's own system keep their compiler. */
Toolchain *select_for_image(const ToolchainSettings *settings, GPtrArray *catalog,
                            const ToolchainRequest *request, GError **error);
