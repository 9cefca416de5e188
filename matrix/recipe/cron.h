/* Parses the five fields of a cron schedule, and finds its next time in UTC. */
#pragma once

#include <glib.h>

#define CRON_FIELD_COUNT 5

typedef struct {
    guint64 values[CRON_FIELD_COUNT]; /* a bit for each value that matches */
    gboolean either_day;              /* day of month and day of week are both given; either may match */
} Cron;

gboolean cron_parse(Cron *cron, const char *text, GError **error);
/* The first matching time after `after`, in seconds since 1970. Returns 0 if the schedule names a day that
 * never comes. */
gint64 cron_next(const Cron *cron, gint64 after);
