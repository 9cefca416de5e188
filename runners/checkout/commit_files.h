/* Reads a commit's files from its repository, with no checkout. Paths start at the top of the repository. */
#pragma once

#include "runners/checkout/revision.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)

/* Where `path` leads through any symbolic links: "" for the top folder, and the submodule for a path inside
 * one. NULL if it leads nowhere or outside. The caller frees the result.
 *
 * With a `mount`, such as "/src", it is where the path may lead in a step that has the commit there: a link
 * may be absolute, or pass through folders that the commit lacks. A folder above the mount counts as the top.
 */
char *commit_files_follow(const git_tree *top, const char *path, const char *mount);
/* The entry at that place. The top folder has none. */
git_tree_entry *commit_files_resolve(const git_tree *top, const char *path, const char *mount);

/* The file's text. NULL if it is missing, in a submodule, longer than `limit` or not UTF-8. The caller frees
 * the text. */
char *commit_files_read(const git_tree *top, const char *path, gsize limit);
