/* Ranges of an axis's values, such as ">=12.4,<13.0". Values compare as versions do, so 2.10 is above 2.7,
 * and 13 is 13.0. What comes before the first digit must be the same as in the bound, so ">=gcc-12" holds
 * no clang. What follows the numbers does not count, so 90a is 90. */
#pragma once

#include <glib.h>

/* Whether the text starts as a range does. */
gboolean axis_range_is_range(const char *text);

/* `range` is in its canonical spelling. A value with no number, such as "none", is in no range. A fat build
 * is in a range if all its architectures are. */
gboolean axis_range_holds(const char *axis, const char *range, const char *value);
