/* Reads the state of a project's branches and tags. Anyone who may see the project may see this data. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/verdict/build.h"

/* Returns a list of json_t, as the API shows them. */
GPtrArray *store_list_branches(Store *store, gint64 project, const Page *page, GError **error);
/* Deletes the branch's regressions. Its builds stay, as builds of bare commits. */
gboolean store_remove_branch(Store *store, gint64 project, const char *branch, GError **error);

/* The latest result of each combination of axes on a branch or tag, looking back to its last build of the
 * whole matrix. */
typedef struct {
    char *ref;           /* in full */
    char *commit;        /* the newest commit that has a verdict */
    gint64 build;        /* the latest build of that commit */
    GPtrArray *cells;    /* Cell */
    GHashTable *commits; /* the commit of each cell's build, by the build's gint64 id */
    int failed;          /* how many cells failed, and were not allowed to */
    gboolean complete;   /* the last uncancelled build has a verdict, and so has every cell */
} BranchStatus;

void branch_status_free(BranchStatus *branch_status);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BranchStatus, branch_status_free)

/* In these two functions, `ref` is a name or a full ref, or NULL for the default branch. */
BranchStatus *store_find_branch_status(Store *store, gint64 project, const char *ref, GError **error);
/* Returns a list of json_t. `axes`, unless NULL, has the values that cells must have. */
GPtrArray *store_list_trends(Store *store, gint64 project, const char *ref, const json_t *axes,
                             const Page *page, GError **error);
