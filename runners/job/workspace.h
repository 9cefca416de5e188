/* A workspace holds the folders that a step can write to. A build's seed is the workspace with its checkout,
 * and each cell starts from a copy of the seed. */
#pragma once

#include <glib.h>

#define WORKSPACE_SOURCE "src"
#define WORKSPACE_HOME "home"
/* In a seed: what the fetch step printed. */
#define WORKSPACE_FETCH_LOG "fetch.log"

/* Makes the folder of a seed or a workspace. It is closed to other users, and what is made in it inherits no
 * default ACL and no group from the folders above. */
gboolean workspace_make_root(const char *path, GError **error);
/* Gives all that this process made in `folder` the modes that it would have had under the umask of steps,
 * 022. */
gboolean workspace_reset_modes(const char *folder, GError **error);

/* `workspace` must not exist. */
gboolean workspace_copy(const char *seed, const char *workspace, GError **error);
/* Removes any folder with all that is in it, even what a step made read-only. Blocks. */
void workspace_remove(const char *folder);

/* Makes the folder and those above it. */
gboolean workspace_make_folder(const char *path, GError **error);
