/* Passes the files that no step changed from one cell's workspace to the next one's, so that a large seed is
 * copied once for each slot, and not for each cell. Every workspace is a plain folder that shares no file
 * with another. An overlay would be faster, but in a user namespace a step could not rename its folders. */
#pragma once

#include <glib.h>

/* Makes a workspace with a copy of the seed's folders. `workspace` must not exist. The seed must not change
 * after the first call. Several processes may use one seed at once. */
gboolean spare_files_fill(const char *seed, const char *workspace, GError **error);

/* Moves what is still as spare_files_fill left it to a folder beside the seed. Call it in the job that filled
 * the workspace, when no step runs any more, and then remove the workspace's folders. Does nothing in any
 * other workspace, or a second time. Blocks. */
void spare_files_keep(const char *workspace);
