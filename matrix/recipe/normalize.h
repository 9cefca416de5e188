/* One spelling for each value of an axis, from the many that people type. */
#pragma once

#include "matrix/model/error.h"

#define VAR_MAX_BYTES 256

/* "SM_90a" gives "90a", "g++-12" "gcc-12" and "86+8.0" "80+86". The values of a project's own axis stay as
 * they are. Text that is no value of the axis is a HEDDLE_ERROR_USAGE. The caller frees the result. */
char *normalize_axis_value(const char *axis, const char *text, GError **error);
