/* How a project's branches and tags stand. Whoever may see the project may see these. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/verdict/build.h"

/* Of json_t, as the API shows them. */
GPtrArray *store_list_branches(Store *store, gint64 project, const Page *page, GError **error);
/* Deletes its regressions. Its builds stay, as builds of bare commits. */
gboolean store_remove_branch(Store *store, gint64 project, const char *branch, GError **error);

/* The latest that is known of each combination of a branch or tag, back to its last build of the whole
 * matrix. */
typedef struct {
    char *ref;           /* in full */
    char *commit;        /* the newest that has a verdict */
    gint64 build;        /* the latest of that commit */
    GPtrArray *cells;    /* Cell */
    GHashTable *commits; /* of the cells' builds, by their gint64 ids */
    int failed;          /* cells that may not fail, and did */
    gboolean complete;   /* its last build that was not cancelled gave a verdict, and so has every cell */
} BranchStatus;

void branch_status_free(BranchStatus *branch_status);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BranchStatus, branch_status_free)

/* In these, `ref` is a name or a full ref, or NULL for the default branch. */
BranchStatus *store_find_branch_status(Store *store, gint64 project, const char *ref, GError **error);
/* Of json_t. `axes`, unless NULL, has the values that cells must have. */
GPtrArray *store_list_trends(Store *store, gint64 project, const char *ref, const json_t *axes,
                             const Page *page, GError **error);
