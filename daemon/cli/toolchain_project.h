/* The toolchain commands that work on a project. `recipe_path` NULL means the settings' `recipe_file`. The
 * lock is always the one that goes with `recipe_file`, where builds of the project look for it. */
#pragma once

#include "runners/toolchain/toolchains.h"

/* Installs what the recipe and the lock need. */
gboolean project_install_toolchains(const ToolchainSettings *settings, const char *recipe_path,
                                    GError **error);
/* Writes the lock. Existing pins that can still be met are kept, unless `update` is set. */
gboolean project_lock_toolchains(const ToolchainSettings *settings, const char *recipe_path, gboolean update,
                                 GError **error);
