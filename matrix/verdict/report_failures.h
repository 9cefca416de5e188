/* Joins the failed tests of a step's reports with the failures in its output. */
#pragma once

#include "matrix/verdict/verdict_draft.h"

/* Finds the failure of each FailedCase, and fills the verdict's `case_failures`. A test that the output does
 * not explain gets a new failure from its report. */
void report_failures_add(const VerdictDraft *draft);

/* Whether a test's name in a log and a name in a report are of the same test. `logged` may be NULL. */
gboolean test_names_match(const char *logged, const char *reported);
