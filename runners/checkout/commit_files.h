/* Reads a commit's files from its repository, with no checkout. Paths start at the top of the repository. */
#pragma once

#include "runners/checkout/revision.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)

/* The entry that `path` leads to, through any symbolic links. For a path inside a submodule it is the
 * submodule's entry, and for the top folder it is NULL. NULL too if the path leads nowhere or outside. */
git_tree_entry *commit_files_resolve(const git_tree *top, const char *path);

/* The file's text. NULL if it is missing, in a submodule, longer than `limit` or not UTF-8. The caller frees
 * the text. */
char *commit_files_read(const git_tree *top, const char *path, gsize limit);
