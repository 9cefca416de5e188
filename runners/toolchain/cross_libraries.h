/* What a toolkit links against when it builds for the other CPU. */
#pragma once

#include "matrix/plan/inventory.h"

/* Sets cross_dir and cross_runs: to the toolkit's own runtime if that has all of `needs`, else to import
 * libraries, which are made once with the cross compiler's binutils and kept in the toolchains' `folder`.
 * With no `compiler` they are named but not made, since no cell could link against them. */
gboolean cross_libraries_prepare(const char *folder, Toolkit *toolkit, char *const *needs,
                                 const Compiler *compiler, GError **error);
