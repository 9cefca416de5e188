/* Checks out submodules: finds where each comes from, and whether that source is allowed. */
#pragma once

#include "runners/checkout/clone.h"

/* Fills the empty folder at `path` with the commit. As with git, it stays empty if .gitmodules does not list
 * it or says `update = none`. */
gboolean submodule_check_out(const Clone *parent, const char *path, const git_oid *commit, GError **error);

/* Records a submodule that the working tree has already checked out, in the Source and in the parent's
 * copy. */
gboolean submodule_record_existing(const Clone *parent, const char *path, const git_oid *commit,
                                   GError **error);
