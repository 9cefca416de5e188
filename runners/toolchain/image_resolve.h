/* Finds the image that cells ask for: by the lock, or else by its tag. */
#pragma once

#include "runners/toolchain/toolchains.h"

typedef struct {
    const ToolchainSettings *settings;
    const json_t *lock;               /* or NULL */
    gboolean lock_binds, for_command; /* as in a PackageQuery */
} ImageQuery;

/* Fills in the image, or else its problem. Blocks. */
void image_resolve(const ImageQuery *query, Image *image);
