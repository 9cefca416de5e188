/* Where a submodule comes from, and whether it may. */
#pragma once

#include "runners/checkout/clone.h"

/* Fills the empty folder at `path` with the commit. As with git, it stays empty if .gitmodules does not list
 * it or says `update = none`. */
gboolean submodule_check_out(const Clone *parent, const char *path, const git_oid *commit, GError **error);

/* Adds a submodule that a working tree has checked out already to the source, and to its parent's copy. */
gboolean submodule_record_existing(const Clone *parent, const char *path, const git_oid *commit,
                                   GError **error);
