/* Runs work that may hang in a child process, and ends it when it stops showing signs of life. */
#pragma once

#include <glib.h>

typedef struct Watchdog Watchdog;
typedef gboolean (*WatchedWork)(Watchdog *watchdog, gconstpointer data, GError **error);

/* Returns what the work returned, with its error. After `silence_seconds` with no sign of life the error is
 * G_IO_ERROR_TIMED_OUT. */
gboolean watchdog_run(WatchedWork work, gconstpointer data, int silence_seconds, GError **error);

/* The work calls this to show a sign of life. */
void watchdog_feed(Watchdog *watchdog);
