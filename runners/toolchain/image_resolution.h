/* Resolves the toolchains of the cells that share an image, and adds their inventory to the machine's. */
#pragma once

#include "matrix/plan/image_groups.h"
#include "runners/toolchain/resolution.h"

/* Takes the group's image. An image with no cell for this CPU is not looked up, since it may have no build
 * for it. */
gboolean resolution_fill_image(const Resolution *machine, ImageGroup *group, PinMode pins, GError **error);
