/* Looks in a test step's scripts for whether they expect the crashes that their shell has reported. */
#pragma once

#include <glib.h>

/* Returns how many of the QuotedLines come before the first unexpected crash. The step's own script is in
 * `wrapper_dir`, as the step sees that folder. */
gint64 expected_crashes_count(const GArray *crashes, const char *checkout, const char *wrapper_dir);
