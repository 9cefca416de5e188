/* Provides the libraries that a toolkit links against when it builds for the other CPU. */
#pragma once

#include "matrix/plan/inventory.h"

/* Sets cross_dir and cross_runs. Uses the toolkit's own runtime if that has all of `needs`. Otherwise uses
 * import libraries, which are made once with the cross compiler's binutils and kept in the toolchains'
 * `folder`. If `compiler` is NULL, their path is set but they are not made, since no cell could link against
 * them. */
gboolean cross_libraries_prepare(const char *folder, Toolkit *toolkit, char *const *needs,
                                 const Compiler *compiler, GError **error);
