/* Reads the documents that describe an OCI or Docker image: its index, manifest and configuration. A registry
 * wrote them, so nothing in them is trusted. `cpu` is an image's name for one, such as "amd64". */
#pragma once

#include "matrix/model/json_codec.h"

/* The digest of the manifest for Linux on this CPU, borrowed. If `document` is no index, that is `digest`. */
const char *image_index_choose(const json_t *document, const char *digest, const char *cpu, GError **error);
/* Checks that the layers can be pulled, and sets `bytes` to their packed size. */
gboolean image_manifest_check(const json_t *manifest, gint64 *bytes, GError **error);
/* Checks that the image is for Linux on this CPU, and returns its variables as "NAME=VALUE". */
GStrv image_config_read(const json_t *config, const char *cpu, GError **error);
