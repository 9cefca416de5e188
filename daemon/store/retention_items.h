/* Reads what retention needs from the database: the size and age of each item, and which items must stay. */
#pragma once

#include "daemon/store/store.h"

/* A cell's log or artifacts, or a project's mirrors. */
typedef struct {
    gint64 id;
    gint64 time;     /* when it was made or last used, in milliseconds since 1970 */
    gint64 bytes;    /* on the disk */
    gboolean needed; /* it stays, whatever the quota */
} RetentionItem;

/* The cells and projects whose data must stay. The sets hold ids, made with GSIZE_TO_POINTER. */
typedef struct {
    /* The cells of unfinished builds, of open regressions and of running bisects. */
    GHashTable *cells;
    /* The projects with an open regression or an unfinished build. Their mirrors stay, since the remote may
     * have lost the commits. */
    GHashTable *projects;
    gint64 time; /* cells that end later are not accounted for */
} ProtectedIds;

gboolean store_find_protected_ids(Store *store, ProtectedIds *protected_ids, GError **error);
void protected_ids_clear(ProtectedIds *protected_ids);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProtectedIds, protected_ids_clear)

/* A branch that has a build with results. */
typedef struct {
    gint64 project;
    char *ref; /* in full */
} BuiltBranch;

/* Returns a list of BuiltBranch, over all projects. */
GPtrArray *store_list_built_branches(Store *store, GError **error);

/* The `time` of an item whose cell has not ended. */
#define CELL_NOT_ENDED G_MAXINT64

/* Returns a RetentionItem for each log that is in the database. Its `time` is when the cell ended. */
GArray *store_list_logs(Store *store, GError **error);
/* Sets each item's `time` to when the cell with the item's id ended, or to 0 if that cell is gone. */
gboolean store_fill_cell_times(Store *store, GArray *items, GError **error);
