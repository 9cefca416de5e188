/* Decides which logs, artifacts, mirrors and caches must stay, and which go. */
#pragma once

#include "matrix/model/regression.h"

/* A cell's log or artifacts, or a project's mirrors. */
typedef struct {
    gint64 id;
    gint64 time;     /* when it was made or last used, in milliseconds since 1970 */
    gint64 bytes;    /* on the disk */
    gboolean needed; /* it stays, whatever the quota */
} RetentionItem;

/* Leaves in the list only the items to remove, oldest first. These are the items older than `max_seconds`,
 * and then as many more as it takes to fit `max_bytes`. Either may be 0, for no limit. Items that are
 * `needed` count towards the size, but are never chosen. */
void retention_choose(GArray *items, gint64 max_seconds, gint64 max_bytes, gint64 now);

/* The work that is open at one moment. Each GArray holds gint64 ids. */
typedef struct {
    const GPtrArray *regressions;      /* the open Regressions */
    const GArray *bisected_cells;      /* the failed cells of running bisects */
    const GArray *unfinished_cells;    /* the cells of builds that are queued or running */
    const GArray *unfinished_projects; /* the projects of those builds */
    gint64 time;
} OpenWork;

/* The cells and projects whose data must stay. The sets hold ids, made with GSIZE_TO_POINTER. */
typedef struct {
    GHashTable *cells;
    GHashTable *projects; /* their mirrors stay, since the remote may have lost the commits */
    gint64 time;          /* cells that end later are not accounted for */
} ProtectedIds;

ProtectedIds retention_protect(const OpenWork *work);
void protected_ids_clear(ProtectedIds *protected_ids);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProtectedIds, protected_ids_clear)

/* Sets `needed` in items that each belong to a cell. A cell that ended after the ids were found is needed
 * too. */
void retention_mark_needed_cells(const ProtectedIds *protected_ids, GArray *items);
