/* Reads the log of state changes. The database's own triggers write it. */
#pragma once

#include "daemon/store/store.h"

#define EVENTS_AT_ONCE 200

/* A build, a cell, a regression or a bisect entered a state. */
typedef struct {
    gint64 id;
    char *kind; /* what `subject` is the id of, such as "cell" */
    char *project;
    gint64 build; /* or 0 */
    gint64 subject;
    char *state;
    gint64 time;
} StateEvent;

/* A member that is 0 does not filter. */
typedef struct {
    gint64 project;
    gint64 build;
} EventFilter;

/* The ids of the oldest and the newest event that are kept; 1 and 0 while there is none. */
gboolean store_find_event_range(Store *store, gint64 *oldest, gint64 *newest, GError **error);
/* Returns StateEvents, oldest first. Moves `after` past every event that was scanned, visible or not. */
GPtrArray *store_list_events(Store *store, const EventFilter *filter, Visibility visibility, gint64 *after,
                             GError **error);
