/* Reads the daemon's events and metrics. */
#pragma once

#include "daemon/store/store.h"

#define EVENTS_AT_ONCE 200

/* A member that is 0 does not filter. */
typedef struct {
    gint64 project;
    gint64 build;
} EventFilter;

/* The ids of the oldest and the newest event that are kept; 1 and 0 while there is none. */
gboolean store_find_event_range(Store *store, gint64 *oldest, gint64 *newest, GError **error);
/* Returns a list of json_t, oldest first. Moves `after` past every event that was scanned, visible or not. */
GPtrArray *store_list_events(Store *store, const EventFilter *filter, Visibility visibility, gint64 *after,
                             GError **error);

/* Returns a list of json_t: {"name", "project", "state", "value"}. */
GPtrArray *store_list_metrics(Store *store, Visibility visibility, GError **error);
