/* Defines a typed loop over a GPtrArray that holds no NULL: `EACH (const Cell, cell, build->cells) { ...
 * }`. */
#pragma once

#include <glib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name */
#define EACH(Type, item, array)                                                   \
    for (Type * item, **item##_at = (Type **)(array)->pdata,                      \
                      **item##_end = item##_at ? item##_at + (array)->len : NULL; \
         item##_at != item##_end && (item = *item##_at, TRUE); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */
