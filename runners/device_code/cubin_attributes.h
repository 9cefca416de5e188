/* Reads the lists of attributes in a cubin's .nv.info and .nv.compat sections. */
#pragma once

#include "runners/device_code/scan.h"

typedef struct {
    unsigned name;
    Span value;
} CubinAttribute;

/* Moves `list` past its first attribute. If this returns FALSE and the list is not empty, it is cut short. */
gboolean cubin_attribute_take(Span *list, CubinAttribute *attribute);
