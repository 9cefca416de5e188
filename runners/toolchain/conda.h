/* Installs from conda-forge through micromamba, mamba or conda. */
#pragma once

#include "runners/toolchain/toolchain_request.h"
#include "runners/toolchain/toolchains.h"

/* In the toolchains' folder: the unpacked packages of all recipes. Each set of packages is made of hard links
 * to them. The user's own conda cache may be on another file system, where each set would be a copy. */
#define PACKAGE_CACHE "cache/packages"

/* The program's path, or NULL. The caller frees it. */
char *conda_find_program(void);

/* Makes the prefix, and returns its packages as {FILE: SHA256}. The error is HEDDLE_ERROR_NOT_FOUND if there
 * is no conda program or the channel lacks the requested toolchain. */
json_t *conda_install(const ToolchainSettings *settings, const ToolchainRequest *request, const char *prefix,
                      GError **error);

/* These two see a driver for the CUDA release `driver`, or none if that is "", whatever the machine has. */
/* Installs nothing, and returns the packages as conda_report_packages does. With a conda program, the error
 * is HEDDLE_ERROR_NOT_FOUND only if the solver finds that the specs cannot be met. */
json_t *conda_solve(const ToolchainSettings *settings, char *const *specs, const char *driver,
                    GError **error);
/* Like conda_install, for a recipe's packages. */
json_t *conda_install_packages(const ToolchainSettings *settings, char *const *specs, const char *driver,
                               const char *prefix, GError **error);

/* Makes the prefix from exactly these files. */
gboolean conda_install_files(const ToolchainSettings *settings, const ToolchainRequest *request,
                             json_t *files, const char *prefix, GError **error);
