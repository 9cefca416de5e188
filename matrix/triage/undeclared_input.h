/* Finds the file that a step missed because its `inputs` do not name it. */
#pragma once

#include <glib.h>

/* `left_out` has the paths that the step did not get, relative to the checkout. Returns the first that the
 * output says it could not find, or NULL. The output may hold NULs. */
const char *undeclared_input_find(const char *output, gsize length, GStrv left_out);
