/* Builds a cell once more when a test that is known to be flaky has failed in it, so that the commit is
 * blamed only if the test fails again. */
#pragma once

#include "daemon/service/history.h"

/* Call this when a build of `branch`, a name without refs/heads/, has finished and its regressions are
 * updated. */
void confirm_failures(History *history, const char *branch, gint64 build);
