/* Gets an image for a build or a command: from the store if it is kept, else from its registry. */
#pragma once

#include "runners/image/image_settings.h"
#include "runners/image/image_store.h"

/* `digest` is a lock's pin, or NULL. For a digest that is kept, no program runs. A tag is looked up in the
 * registry; but for a fork, or if the registry does not answer, it stands for what it last stood for. This
 * blocks, and shows progress on standard error. An error names the image, the cause and the way out. */
KeptImage *image_get(const ImageSettings *settings, const char *reference, const char *digest,
                     GError **error);
