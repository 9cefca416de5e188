/* Some of an axis's values, as people would say them. */
#pragma once

#include <glib.h>

/* "cuda >= 12.9", "clang-14", "std in {14, 20}". `chosen` and `others` are the values on either side, each
 * sorted by axis_value_compare. */
void axis_range_text_append(GString *words, const char *axis, const GPtrArray *chosen,
                            const GPtrArray *others);
