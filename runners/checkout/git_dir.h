/* Makes the .git folder of a checkout. Every cell gets a copy, so it holds only what builds ask git for: the
 * commit's ancestors, their tags, and the files of the commit and its parents. */
#pragma once

#include "runners/checkout/revision.h"

/* Gets each entry of the index in turn, so that a blob is read once for both its file and the .git folder.
 * `blob` is NULL for a submodule, and if the original lacks it. */
typedef struct {
    gboolean (*visit)(const git_index_entry *entry, git_odb_object *blob, gpointer context, GError **error);
    gpointer context;
} EntryVisitor;

/* Makes a repository in `folder` with HEAD detached at the commit. The index holds the commit's tree, but is
 * not written to disk yet. Writes none of the project's files. `visitor` may be NULL. */
git_repository *git_dir_create(const Revision *revision, const char *url, const char *folder,
                               const EntryVisitor *visitor, GError **error);
