/* The .git folder of a checkout. Every cell gets a copy of it, so it holds what builds ask git for and no
 * more: the commit's ancestors and their tags, but the files of only the commit and its parents. */
#pragma once

#include "runners/checkout/revision.h"

/* Makes a repository in `folder` with HEAD detached at the commit, and the commit's tree in the index, which
 * is not yet written. Writes none of the project's files. */
git_repository *git_dir_create(const Revision *revision, const char *url, const char *folder, GError **error);
