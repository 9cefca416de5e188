/* How a rule gets the cells of a build. A timeline has many builds, and a rule needs the cells of only a few.
 */
#pragma once

#include "matrix/model/cell.h"

typedef struct {
    /* Returns the build's Cells in order. They must outlive whatever the rule returns. */
    const GPtrArray *(*cells_of)(gpointer context, gint64 build);
    gpointer context;
} CellSource;
