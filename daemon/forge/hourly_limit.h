/* Counts requests, so that no hour has more than a forge allows. Times are milliseconds since 1970. */
#pragma once

#include <glib.h>

/* `times` holds the gint64 times of earlier requests, oldest first. Returns the time from which another may
 * be sent, or 0 for now. */
gint64 hourly_limit_next(const GArray *times, guint most, gint64 now);
/* Adds a request, and forgets those that no longer count. */
void hourly_limit_count(GArray *times, guint most, gint64 now);
