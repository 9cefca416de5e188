/* Gets the layer that `image.setup` makes of an image: from the store, or by running the script once. */
#pragma once

#include "matrix/plan/image.h"
#include "runners/image/image_settings.h"
#include "runners/image/image_store.h"

/* A fork gets only a layer that a trusted build of its project has used, or that a command has installed. If
 * the script fails, nothing is kept, and this returns NULL and sets `failure` in place of `error`. A command
 * also shows the script's output. Blocks. */
KeptImage *setup_layer_get(const ImageSettings *settings, const KeptImage *image, const char *script,
                           gboolean for_command, SetupFailure **failure, GError **error);

/* What setup_worker_run returned when the layer was made. */
json_t *setup_layer_packages(const KeptImage *layer);
