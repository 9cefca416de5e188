/* Finds out what to ask of conda, so that a set of packages is right for its CUDA release. The answer does
 * not depend on this machine's driver. */
#pragma once

#include "matrix/plan/package_set.h"
#include "runners/toolchain/toolchains.h"

/* Either `unsupported` is set, or the other members are. */
typedef struct {
    GStrv specs;        /* the set's own, and those that tie it to the release */
    const char *driver; /* as for conda_solve; borrowed from the set, or static */
    gboolean serves_any_toolkit;
    char *unsupported; /* the solver's reason why no build exists for the release */
} PackageSolution;

void package_solution_clear(PackageSolution *solution);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackageSolution, package_solution_clear)

/* A set is unsupported only if the solver can provide it for some other release. Any other failure, such as
 * a mistyped name or a channel that cannot be reached, is an error. */
gboolean package_solve(const ToolchainSettings *settings, const PackageSet *set, PackageSolution *solution,
                       GError **error);
