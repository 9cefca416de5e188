/* The part of image_probe.h that runs in the image. */
#pragma once

#include "matrix/model/json_codec.h"

#define ROLE_IMAGE_SEARCH "_image_search"
/* The sandbox has an empty one of its own. */
#define IMAGE_SEARCH_SCRATCH "/dev/shm"

/* An Inventory of what the root file system has. It depends on PATH, and on the variables that name a
 * toolkit. */
json_t *image_search(void);
