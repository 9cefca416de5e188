/* Finds the toolkits, compilers and tools of an image. An image's programs may run only in a sandbox, so
 * Heddle starts itself in one and searches there as it does on a machine. */
#pragma once

#include "runners/toolchain/toolchains.h"

/* What the resolved image has, with its defaults. A toolkit's root is a folder of the machine. A compiler has
 * no root, and its paths are those in the image. The answer is cached. Blocks. */
Inventory *image_probe(const ToolchainSettings *settings, const Image *image, GError **error);
