/* Removes the logs, artifacts, mirrors and caches that are past their quotas, or whose project is gone. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/store.h"

/* Moves the mirrors and caches of deleted projects into the work folder, which is emptied at the start.
 * Moving is quick, so it can be done before a new project could get one of their ids. */
gboolean retention_move_orphans_to_trash(Store *store, GError **error);

/* Blocks, and logs what it removed. Ends early once `*stop` is set; `*stop` is read atomically. */
gboolean retention_apply(Store *store, const Config *config, const int *stop, GError **error);
