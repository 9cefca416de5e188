/* Parses the Range header of RFC 9110, for one range of bytes. */
#pragma once

#include <glib.h>

typedef enum {
    RANGE_WHOLE, /* there is no header, or one that may be ignored */
    RANGE_PART,
    RANGE_UNSATISFIABLE,
} RangeKind;

typedef struct {
    RangeKind kind;
    gint64 start, length;
} Range;

/* `header` may be NULL. */
Range range_parse(const char *header, gint64 size);
