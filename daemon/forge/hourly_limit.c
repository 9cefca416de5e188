#include "daemon/forge/hourly_limit.h"

#define HOUR_MS (G_TIME_SPAN_HOUR / G_TIME_SPAN_MILLISECOND)

gint64 hourly_limit_next(const GArray *times, guint most, gint64 now)
{
    gint64 next = times->len < most ? 0 : g_array_index(times, gint64, times->len - most) + HOUR_MS;
    return next > now ? next : 0;
}

void hourly_limit_count(GArray *times, guint most, gint64 now)
{
    g_array_append_val(times, now);
    if (times->len > most)
        g_array_remove_range(times, 0, times->len - most);
}
