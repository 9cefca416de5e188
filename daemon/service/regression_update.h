/* Recomputes the regressions that a build may have changed, saves them, and notifies listeners. */
#pragma once

#include "daemon/service/history.h"

/* `ref` is a branch's full name. `build` is the branch's build that has just finished, or 0 to recompute
 * every signature. */
void regression_update_branch(History *history, const char *ref, gint64 build);
/* Call this after a build that is not the branch's own. Such a build can only narrow the open regressions,
 * and the regression of `signature`, which may be NULL. */
void regression_update_narrow(History *history, const char *branch_name, const char *signature);
/* The same after a build that may narrow a regression on any branch, such as one of a bare commit. */
void regression_update_narrow_all(History *history);
