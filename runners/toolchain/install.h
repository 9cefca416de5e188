/* Changes to the shelf. Each takes its turn with other processes, and happens whole or not at all. Progress
 * goes to standard error. */
#pragma once

#include "runners/toolchain/catalog.h"
#include "runners/toolchain/toolchains.h"

/* Installs it unless that was done, and makes its name stand for it. A toolkit keeps the components that the
 * installed one had. `source` is SOURCE_CONDA or SOURCE_NVIDIA, or NULL for the first that has it. */
Toolchain *install_request(const ToolchainSettings *settings, const ToolchainRequest *request,
                           const char *source, GError **error);
/* Installs a compiler as the fallback of its name, unless that was done, and leaves the name as it was. */
Toolchain *install_fallback(const ToolchainSettings *settings, const ToolchainRequest *request,
                            GError **error);
/* Installs exactly what a lock's pin lists, and leaves the name as it was. */
Toolchain *install_pin(const ToolchainSettings *settings, const ToolchainRequest *request, json_t *pin,
                       GError **error);
/* Makes the toolkit in a folder, or else its compilers, stand for their names. Returns those Toolchains. */
GPtrArray *install_folder(const ToolchainSettings *settings, const char *path, GError **error);
/* Removes all that was added or installed under the name: a compiler for every CPU, or all packages. */
gboolean install_remove(const ToolchainSettings *settings, const char *name, GError **error);
