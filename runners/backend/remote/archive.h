/* A folder in one compressed file, with the times, modes and links of all that is in it. These block. */
#pragma once

#include <glib.h>

gboolean archive_pack(const char *folder, const char *archive, GError **error);
/* For a folder that no longer changes: of all the processes that ask, one packs it. */
gboolean archive_pack_once(const char *folder, const char *archive, GError **error);
/* Replaces the folder, and removes the parcel. One that is damaged or cut short is an error. */
gboolean archive_unpack(const char *archive, const char *folder, GError **error);
