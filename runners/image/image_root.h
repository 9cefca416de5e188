/* Makes an image's unpacked files fit to be kept and shared by builds. */
#pragma once

#include <glib.h>

/* Lets the owner read and write everything, as root could. Clears setuid and setgid bits. Removes pipes and
 * sockets, through which builds could talk to each other. Makes plain files of those in /etc that the sandbox
 * replaces. Follows no link. Sets `bytes` to the room that the root takes. */
gboolean image_root_finish(const char *root, gint64 *bytes, GError **error);

/* Fails with HEDDLE_ERROR_TOO_LARGE, and names the setting. */
gboolean image_check_size(gint64 bytes, gint64 max_bytes, GError **error);
/* Fails unless the folder's disk has that many bytes free. */
gboolean image_check_room(const char *folder, gint64 bytes, GError **error);
