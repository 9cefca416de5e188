/* The store's connections to SQLite, lent to one transaction at a time. */
#pragma once

#include "daemon/store/store.h"

#include <sqlite3.h>

#define BUSY_TIMEOUT_MS 10000

typedef struct {
    sqlite3 *handle;
    GHashTable *statements; /* by the address of their SQL */
    gboolean durable;       /* this is the writer of a store that must survive a power cut */
    /* What store_erase_deleted has left to do. */
    gboolean needs_rewrite;
    guint erasure_timer;
} DbConnection;

/* Blocks until a connection is free. */
DbConnection *store_acquire_connection(Store *store, gboolean writing);
void store_release_connection(Store *store, DbConnection *connection);
