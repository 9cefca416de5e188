/* Installs from conda-forge through micromamba, mamba or conda. */
#pragma once

#include "runners/toolchain/toolchain_request.h"
#include "runners/toolchain/toolchains.h"

/* The program's path, or NULL. The caller frees it. */
char *conda_find_program(void);

/* Makes the prefix, and returns its packages as {FILE: SHA256}. The error is HEDDLE_ERROR_NOT_FOUND if there
 * is no conda program or the channel lacks the requested toolchain. */
json_t *conda_install(const ToolchainSettings *settings, const ToolchainRequest *request, const char *prefix,
                      GError **error);
/* Makes the prefix from exactly these files. */
gboolean conda_install_files(const ToolchainSettings *settings, const ToolchainRequest *request,
                             json_t *files, const char *prefix, GError **error);
