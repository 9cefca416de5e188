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

/* Opens the database in the folder, making and migrating it as needed. One of a newer version is refused. */
Store *store_open(const char *folder, StoreMode store_mode, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* A number that every write changes, or STORE_CHANGING during one. */
guint store_version(Store *store);
#define STORE_CHANGING 1

const char *store_folder(const Store *store);
/* The folders of a cell's artifacts, and of seeds and workspaces. The caller frees them. */
char *store_artifacts_folder(const Store *store, gint64 cell);
char *store_work_folder(const Store *store);

/* Of the database, in bytes. */
gint64 store_size(Store *store);
/* The memory that SQLite holds in this process. */
gint64 store_heap_bytes(void);
/* Gives what was deleted back to the disk, a little at a time, until `stop` is set. */
gboolean store_shrink(Store *store, const int *stop, GError **error);

/* One page of a list that runs from the newest to the oldest. A list function returns up to `limit` + 1
 * items, the last of which only shows that there are more. */
typedef struct {
    gint64 before; /* an id; G_MAXINT64 for the first page */
    int limit;
} Page;

/* Whose data someone may read beside that of public projects: one of these, or the id of one project. */
typedef gint64 Visibility;
#define VISIBILITY_PUBLIC 0
#define VISIBILITY_ALL (-1)
