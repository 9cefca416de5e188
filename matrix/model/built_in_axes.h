/* The table of the axes that Heddle defines. Any other axis is one of a project's `vars`. */
#pragma once

#include "matrix/model/axes.h"

/* In the order in which a cell lists its axes. */
typedef enum {
    BUILT_IN_CUDA,
    BUILT_IN_COMPILER,
    BUILT_IN_CPU,
    BUILT_IN_SM,
    BUILT_IN_DEVICE,
    BUILT_IN_COUNT,
} BuiltInAxisId;

typedef struct {
    BuiltInAxisId id;
    /* A cell has the axis only if the recipe names it. Otherwise a var may have its name. */
    gboolean optional;
    const char *name;
    const char *noun; /* what a value is, for messages */
    /* Goes before the value in a cell's label. It is empty if a value, such as "gcc-12", names its axis. */
    const char *label_prefix;
    const char *advice; /* how to write a value, or NULL */
} BuiltInAxis;

extern const BuiltInAxis BUILT_IN_AXES[BUILT_IN_COUNT];

/* NULL for a project's own axis. */
const BuiltInAxis *built_in_axis_find(const char *name);
