/* Makes the .git folder of a checkout. Every cell gets a copy, so it holds only what builds ask git for: the
 * commit's ancestors, their tags, and the files of the commit and its parents. */
#pragma once

#include "runners/checkout/revision.h"

/* Makes a repository in `folder` with HEAD detached at the commit. The index holds the commit's tree, but is
 * not written to disk yet. Writes none of the project's files. */
git_repository *git_dir_create(const Revision *revision, const char *url, const char *folder, GError **error);
