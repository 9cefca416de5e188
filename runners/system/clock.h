/* The time of day, in the form that the database and the records of cards use. */
#pragma once

#include <glib.h>

/* Milliseconds since 1970. */
static inline gint64 clock_now(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}
