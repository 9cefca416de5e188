/* What `heddle toolchain list`, `install` and `remove` do with images. */
#pragma once

#include "runners/image/image_settings.h"

#define ALL_IMAGES "images"

/* Whether a name on the command line is an image's. It is if it has a tag, a digest or a slash. */
gboolean names_image(const char *name);

json_t *images_to_json(const char *store);
void images_print(const char *store);

gboolean images_install(const ImageSettings *settings, const char *reference, GError **error);
/* Removes images with their setup layers: that of a reference or a digest, all of a repository that is named
 * with no tag, or ALL_IMAGES. */
gboolean images_remove(const char *store, const char *name, GError **error);
