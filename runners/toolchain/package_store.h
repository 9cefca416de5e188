/* Finds and installs sets of packages in the toolchains' folder. A set that needs no CUDA is installed once
 * for all toolkits. For a set that is unsupported, the store holds just the pin that says so. The functions
 * return Toolchains that have their pins. */
#pragma once

#include "matrix/plan/package_set.h"
#include "runners/toolchain/catalog.h"
#include "runners/toolchain/toolchains.h"

/* What was last installed for the set, or NULL. If the set was found unsupported more than `max_age` seconds
 * ago, also NULL. */
Toolchain *package_store_find(const char *folder, const PackageSet *set, gint64 max_age);
/* Solves and installs the set, unless package_store_find finds it by the time that it is this call's turn. */
Toolchain *package_store_install(const ToolchainSettings *settings, const PackageSet *set, gint64 max_age,
                                 GError **error);

/* The same two for exactly the files of a lock's pin. */
Toolchain *package_store_find_pin(const char *folder, const PackageSet *set, const json_t *pin);
Toolchain *package_store_install_pin(const ToolchainSettings *settings, const PackageSet *set, json_t *pin,
                                     GError **error);

/* Every set in the store. One that only a lock would get has ORIGIN_KEPT. */
GPtrArray *package_store_list(const char *folder);
