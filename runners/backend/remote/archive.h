/* Packs a folder into one compressed archive and unpacks it, keeping times, modes and links. These functions
 * block. */
#pragma once

#include <glib.h>

gboolean archive_pack(const char *folder, const char *archive, GError **error);
/* For a folder that no longer changes. If several processes call this, only one of them packs the folder. */
gboolean archive_pack_once(const char *folder, const char *archive, GError **error);
/* Replaces the folder, and removes the archive. A damaged or truncated archive is an error. */
gboolean archive_unpack(const char *archive, const char *folder, GError **error);
