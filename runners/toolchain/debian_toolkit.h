/* The toolkit of Debian and Ubuntu, which is spread over /usr among the system's own files. */
#pragma once

#include <glib.h>

/* The usr folder of such a toolkit, given that folder, the one above it, or nvcc's own. Otherwise NULL. The
 * caller frees it. */
char *debian_toolkit_find_usr(const char *folder);
/* Makes `root` a toolkit in NVIDIA's layout, of hard links or else copies, with the runtime of the other CPU
 * if that is there. */
gboolean debian_toolkit_gather(const char *usr, const char *root, GError **error);
