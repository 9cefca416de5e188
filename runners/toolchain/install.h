/* Installs, adds and removes toolchains in the toolchains' folder. Each change holds the folder's lock, and
 * happens completely or not at all. Progress goes to standard error. */
#pragma once

#include "runners/toolchain/catalog.h"
#include "runners/toolchain/toolchains.h"

/* Installs the toolchain unless it is already installed, and makes its name refer to it. A toolkit keeps the
 * components that the previously installed toolkit had. `source` is SOURCE_CONDA or SOURCE_NVIDIA, or NULL
 * for the first source that has the toolchain. */
Toolchain *install_request(const ToolchainSettings *settings, const ToolchainRequest *request,
                           const char *source, GError **error);
/* Installs a compiler as the fallback for its name, unless it is already installed. Does not change what the
 * name refers to. */
Toolchain *install_fallback(const ToolchainSettings *settings, const ToolchainRequest *request,
                            GError **error);
/* Installs exactly what a lock's pin lists. Does not change what the name refers to. */
Toolchain *install_pin(const ToolchainSettings *settings, const ToolchainRequest *request, json_t *pin,
                       GError **error);
/* Adds the toolkit in a folder, or else the folder's compilers, and makes their names refer to them. Returns
 * those Toolchains. */
GPtrArray *install_folder(const ToolchainSettings *settings, const char *path, GError **error);
/* Removes all that was added or installed under the name: a compiler for every CPU, or all packages. */
gboolean install_remove(const ToolchainSettings *settings, const char *name, GError **error);
