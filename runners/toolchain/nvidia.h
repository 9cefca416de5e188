/* Installs a toolkit from the archives that NVIDIA lists in a manifest for each release. */
#pragma once

#include "runners/toolchain/toolchains.h"
#include "runners/toolchain/wish.h"

/* The archives of a manifest that make up the toolkit, as {FILE: SHA256}. The names of their licences become
 * keys of `licences`. */
json_t *nvidia_choose_archives(const json_t *manifest, const Wish *wish, json_t *licences, GError **error);
/* Makes the folder `root`, and returns its archives as {FILE: SHA256}. */
json_t *nvidia_install(const ToolchainSettings *settings, const Wish *wish, const char *root, GError **error);
/* Makes it from exactly these archives. */
gboolean nvidia_install_files(const ToolchainSettings *settings, const Wish *wish, json_t *files,
                              const char *root, GError **error);
