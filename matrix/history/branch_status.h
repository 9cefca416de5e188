/* Decides how a branch or tag stands: the latest result of each combination of axes, looking back to its last
 * build of the whole matrix. */
#pragma once

#include "matrix/history/cell_source.h"
#include "matrix/history/timeline.h"

/* Limits the search in a project whose tiers never build the whole matrix. */
#define BRANCH_STATUS_MAX_BUILDS 50

typedef struct {
    char *ref;           /* in full */
    char *commit;        /* the newest commit that has a verdict */
    gint64 build;        /* the latest build of that commit */
    GPtrArray *cells;    /* Cell */
    GHashTable *commits; /* the commit of each cell's build, by the build's gint64 id */
    int failed;          /* how many cells failed, and were not allowed to */
    gboolean complete;   /* the last uncancelled build has a verdict, and so has every cell */
    GPtrArray *owners;   /* private: references to the lists that own the cells */
} BranchStatus;

void branch_status_free(BranchStatus *status);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BranchStatus, branch_status_free)

/* Whether the timeline reaches back far enough for branch_status_new. */
gboolean branch_status_has_enough(const Timeline *timeline);
/* Keeps a reference to each list of cells that it uses. `last_gave_verdict` comes from a LastBuildSearch. */
BranchStatus *branch_status_new(const char *ref, const Timeline *timeline, CellSource cells,
                                gboolean last_gave_verdict);
/* The status of a ref whose last build carried the verdict of `build`, which is of another ref. `records` are
 * the BuildRecords of that build's commit, oldest first. */
BranchStatus *branch_status_new_carried(const char *ref, const GPtrArray *records, gint64 build,
                                        CellSource cells);
/* The commit that one of the status's cells was built at. */
const char *branch_status_commit_of(const BranchStatus *status, const Cell *cell);

/* A build that passed, failed or ended in an error. The texts are borrowed, and any may be NULL. */
typedef struct {
    gint64 id;
    gboolean gave_verdict;
    gboolean from_event; /* a webhook, a poll or a schedule started it, or the build that it re-runs */
    gboolean rerun;
    gboolean chosen_cells; /* it was asked for a list of cells, not for the matrix or a tier */
    const char *commit;
    const char *requested_ref;
    const char *source_ref; /* what its checkout resolved the ref to */
    gboolean in_history;    /* it has a BuildRecord, which gives the next two members */
    const char *ref, *head;
    gboolean commit_has_verdict; /* set only if not `in_history`: the ref has a verdict for the same commit */
} FinishedBuild;

/* Whether the build counts for the ref. A build that ended before it was planned is not in the history, but
 * it still keeps the branch from being green. The exception is a manual build of a commit that has a verdict.
 */
gboolean branch_status_counts_build(const char *ref, const FinishedBuild *build);

/* Finds out whether a ref's last build gave a verdict. A push that was delivered late is not the last build
 * if the branch's tip has a build. It starts as all zeroes. */
typedef struct {
    gboolean gave_verdict; /* the answer so far */
    int builds;
    char *head;
} LastBuildSearch;

void last_build_search_clear(LastBuildSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LastBuildSearch, last_build_search_clear)

/* Takes the builds that count, newest first. Returns FALSE once the answer is final. */
gboolean last_build_search_add(LastBuildSearch *search, const FinishedBuild *build);
