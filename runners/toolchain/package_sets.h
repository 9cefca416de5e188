/* Resolves the sets of packages that cells ask for: by the lock, or else by what is installed. */
#pragma once

#include "runners/toolchain/toolchains.h"

typedef struct {
    const ToolchainSettings *settings;
    const Recipe *recipe;
    const GPtrArray *cells; /* Axes, or NULL for all the recipe's cells */
    const json_t *lock;     /* or NULL */
    /* If FALSE, a set that the lock does not pin rightly is resolved as if there were no lock. */
    gboolean lock_binds;
    /* For `heddle toolchain`: leaves out what only excluded cells would use, and asks the solver again about
     * a set that it has found unsupported. */
    gboolean for_command;
} PackageQuery;

/* Fills `inventory->package_sets`, for the cells whose toolkit is in the inventory. What is missing is
 * installed, if the settings allow it. A set that cannot be had gets a problem, and is not an error. */
gboolean package_sets_resolve(const PackageQuery *query, Inventory *inventory, GError **error);
