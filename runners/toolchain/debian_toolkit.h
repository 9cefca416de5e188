/* Gathers the toolkit of Debian and Ubuntu, which is spread over /usr among the system's own files. */
#pragma once

#include <glib.h>

/* Returns the usr folder of such a toolkit, or NULL. `folder` may be the usr folder, its parent, or the
 * toolkit's folder that holds bin/nvcc. The caller frees the path. */
char *debian_toolkit_find_usr(const char *folder);
/* Makes `root` a toolkit in NVIDIA's layout, of hard links or else copies, with the runtime of the other CPU
 * if that is there. */
gboolean debian_toolkit_gather(const char *usr, const char *root, GError **error);
