/* Keeps performance regressions up to date, and accepts them. */
#pragma once

#include "daemon/service/history.h"

/* Call this when a build of the branch, or another build of one of its commits, has finished. `branch` is a
 * name without refs/heads/. */
void performance_update_branch(History *history, const char *branch, gint64 build);

/* `by` is the name of a token. A regression that is accepted already stays as it is. */
gboolean performance_accept(Store *store, gint64 id, const char *by, GError **error);
