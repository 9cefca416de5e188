/* Removes the logs, artifacts, mirrors and caches that are past their quotas, or whose project is gone. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/retention_items.h"

/* Leaves in the list only the Keepsakes that must go, oldest first: those past the age, and then as many more
 * as it takes to fit the size. Those that are needed count towards the size, and stay. */
void retention_choose(GArray *items, const Quota *quota, gint64 now);

/* Moves the mirrors and caches of deleted projects into the work folder, which a start then empties. That is
 * quick, so it can be done before a new project could be given one of their ids. */
gboolean retention_move_orphans_to_trash(Store *store, GError **error);

/* Blocks, and logs what it removed. It ends early once `stop` is set, which is read atomically. */
gboolean retention_apply(Store *store, const Config *config, const int *stop, GError **error);
