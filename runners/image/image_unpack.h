/* Unpacks a downloaded image, through umoci. */
#pragma once

#include "runners/image/image_store.h"

/* Unpacks the OCI layout that registry_download left in the draft's folder into the draft's root. An image
 * that would pass `max_bytes`, or fill the disk, is refused before any of it is written. Shows progress. */
gboolean image_unpack(const ImageDraft *draft, const char *layout, gint64 max_bytes, GError **error);
