/* Unpacks a toolkit's archive into a folder that may already hold other files. */
#pragma once

#include <glib.h>

/* Unpacks a tar file without its top folder. `folder` must hold no symlink in its path. An entry that is not
 * a file, a folder or a link, or that would lead out of the folder, is an error. */
gboolean unpack(const char *archive, const char *folder, GError **error);
