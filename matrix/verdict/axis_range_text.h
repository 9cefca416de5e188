/* Describes a set of an axis's values in words, as a range where possible. */
#pragma once

#include <glib.h>

/* Appends text such as "cuda >= 12.9", "clang-14" or "std in {14, 20}". `chosen` are the values to
 * describe, and `others` the values to leave out. Both are sorted by axis_value_compare. */
void axis_range_text_append(GString *words, const char *axis, const GPtrArray *chosen,
                            const GPtrArray *others);
