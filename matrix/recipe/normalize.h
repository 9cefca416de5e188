/* Converts the many ways in which people write an axis value to one canonical spelling. */
#pragma once

#include "matrix/model/error.h"

#define VAR_MAX_BYTES 256

/* "SM_90a" gives "90a", "g++-12" gives "gcc-12", and "86+8.0" gives "80+86". The values of a project's own
 * axis stay as they are. Text that is not a value of the axis is a HEDDLE_ERROR_USAGE. The caller frees
 * the result. */
char *normalize_axis_value(const char *axis, const char *text, GError **error);
/* The same for a text that starts as a range does: ">= sm_80, <9.0" gives ">=80,<90". */
char *normalize_axis_range(const char *axis, const char *text, GError **error);
