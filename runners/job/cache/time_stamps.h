/* Finds the time stamps in a text that a tool wrote. */
#pragma once

#include <glib.h>

/* Seconds since 1970, with both ends. */
typedef struct {
    gint64 first, last;
} TimeRange;

/* A copy of the text without its times of day and the dates beside them, and without the numbers that count
 * seconds or their fractions from 1970 to a time in `run`. The caller frees it. */
char *time_stamps_remove(const char *text, TimeRange run);
