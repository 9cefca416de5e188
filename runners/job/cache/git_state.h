/* Hashes what git would read from a repository's index, logs and objects. The bytes of those files differ
 * from one clone of a commit to the next. A step wrote the files, so this code follows no link, and does not
 * hand them to libgit2. The caller frees each hash. */
#pragma once

#include <glib.h>

/* Whether the folder is a .git folder or a bare repository, with the SHA-1 ids that this code can read. */
gboolean git_state_is_git_dir(const char *folder);
gboolean git_state_is_checked_out(const char *git_dir);

/* A hash of each entry's path, mode, id and flags. NULL if the bytes are no index that this code can read. */
char *git_state_hash_index(GBytes *index);
/* A hash of a log of a ref, without its times. NULL if the bytes are no text. */
char *git_state_hash_log(GBytes *log);
/* A hash of the ids of the objects in `folder`, loose or packed. NULL if it holds anything else that decides
 * what git finds, or that this code does not know. */
char *git_state_hash_objects(const char *folder);
