/* Installs a toolkit from the archives that NVIDIA lists in a manifest for each release. */
#pragma once

#include "runners/toolchain/toolchain_request.h"
#include "runners/toolchain/toolchains.h"

/* The archives of a manifest that make up the toolkit, as {FILE: SHA256}. The names of their licences become
 * keys of `licences`. */
json_t *nvidia_archives_choose(const json_t *manifest, const ToolchainRequest *request, json_t *licences,
                               GError **error);
/* Makes the folder `root`, and returns its archives as {FILE: SHA256}. */
json_t *nvidia_archives_install(const ToolchainSettings *settings, const ToolchainRequest *request,
                                const char *root, GError **error);
/* Makes the folder `root` from exactly these archives. */
gboolean nvidia_archives_install_files(const ToolchainSettings *settings, const ToolchainRequest *request,
                                       json_t *files, const char *root, GError **error);
