/* Sorts cells by their root file system, since each root has toolchains of its own. */
#pragma once

#include "matrix/plan/inventory.h"

typedef struct {
    Image *image;        /* not yet resolved; NULL for the machine's own system */
    GPtrArray *cells;    /* Axes, without those that the recipe leaves out */
    gboolean names_cuda; /* the image depends on the release, so it cannot also choose the default one */
} ImageGroup;

/* The ImageGroups of the recipe's cells, or of the one cell with these axes unless they are NULL. The first
 * is always the machine's, even with no cell. `defaults` fills in missing axes. */
GPtrArray *image_groups_new(const Recipe *recipe, const Axes *axes, const Inventory *defaults,
                            GError **error);
