/* The database, with the folders that belong to it. Any thread may use it. */
#pragma once

#include "matrix/model/error.h"

#define DATABASE_FILE "heddle.db"
#define WORK_FOLDER "work"

typedef struct Store Store;

typedef enum {
    STORE_DURABLE,   /* what was committed survives a power failure */
    STORE_TEMPORARY, /* for one `heddle run`: the database is deleted on closing, and the files stay */
    STORE_READ_ONLY, /* beside a daemon that may be running: nothing is made, migrated or written */
} StoreMode;

/* Opens the database in the folder, creating and migrating it as needed. Refuses a database from a newer
 * Heddle. */
Store *store_open(const char *folder, StoreMode store_mode, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

const char *store_folder(const Store *store);
/* The folders of a cell's artifacts, and of seeds and workspaces. The caller frees them. */
char *store_artifacts_folder(const Store *store, gint64 cell);
char *store_work_folder(const Store *store);

/* The size of the database, in bytes. */
gint64 store_size(Store *store);
/* The memory that SQLite holds in this process. */
gint64 store_heap_bytes(void);
/* Returns the space of deleted rows to the file system, a little at a time. Ends early once `*stop` is
 * set. */
gboolean store_shrink(Store *store, const int *stop, GError **error);

/* One page of a list that runs from the newest to the oldest. A list function returns up to `limit` + 1
 * items, the last of which only shows that there are more. */
typedef struct {
    gint64 before; /* an id; G_MAXINT64 for the first page */
    int limit;
} Page;

/* Which private projects a caller may read: VISIBILITY_PUBLIC for none, VISIBILITY_ALL for all, or the id of
 * one project. Public projects are always visible. */
typedef gint64 Visibility;
#define VISIBILITY_PUBLIC 0
#define VISIBILITY_ALL (-1)
