/* Decides how a branch or tag stands, for the badge, the support table and the dashboard. Its state is the
 * commit status of its tip. If the tip passed, the latest result of each combination of axes must be good
 * too, looking back to the last build of the whole matrix. */
#pragma once

#include "matrix/history/build_summary.h"
#include "matrix/history/cell_source.h"
#include "matrix/history/timeline.h"

/* Limits the search in a project whose tiers never build the whole matrix. */
#define BRANCH_STATUS_MAX_BUILDS 50

typedef struct {
    char *ref;             /* in full */
    BuildState state;      /* a final state */
    gint64 deciding_build; /* the build that shows why it has that state; 0 if no build has finished */
    char *tip;             /* the newest commit whose build has finished, or NULL */
    char *commit;          /* the newest commit in which a cell passed or failed, or NULL */
    gint64 build;          /* the latest build of `commit` */
    gboolean outdated;     /* the tip is another commit, and does not carry the verdict of `commit` */
    GPtrArray *cells;      /* Cell */
    GHashTable *commits;   /* the commit of each cell's build, by the build's gint64 id */
    int failed;            /* how many cells failed, and were not allowed to */
    GPtrArray *owners;     /* private: references to the lists that own the cells */
} BranchStatus;

void branch_status_free(BranchStatus *status);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BranchStatus, branch_status_free)

/* Whether the timeline reaches back far enough for branch_status_new. */
gboolean branch_status_has_enough(const Timeline *timeline);
/* Keeps a reference to each list of cells that it uses. `tip_build` sets the status of the commit that a
 * TipSearch found, or is NULL. */
BranchStatus *branch_status_new(const char *ref, const Timeline *timeline, CellSource cells,
                                const BuildSummary *tip_build);
/* The status of a ref whose last build carried the verdict of `build`, which is of another ref. `records` are
 * the BuildRecords of that build's commit, oldest first. */
BranchStatus *branch_status_new_carried(const char *ref, const GPtrArray *records, gint64 build,
                                        CellSource cells, const BuildSummary *tip_build);
/* The commit that one of the status's cells was built at. */
const char *branch_status_commit_of(const BranchStatus *status, const Cell *cell);
/* Whether that cell's result is of an earlier commit, and so may not hold for the tip. */
gboolean branch_status_is_earlier(const BranchStatus *status, const Cell *cell);

/* Whether a build of the tip takes part in choosing `tip_build`: it is the ref's own, and ran to its end. */
gboolean branch_status_may_decide(const char *ref, const BuildSummary *build);

/* A build that passed, failed or ended in an error. The texts are borrowed, and any may be NULL. */
typedef struct {
    gint64 id;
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

/* Finds the commit of a ref's last build. A push that was delivered late is not the last build if the
 * branch's tip has a build. It starts as all zeroes. */
typedef struct {
    char *commit; /* the answer so far, or NULL */
    int builds;
    char *head;
} TipSearch;

void tip_search_clear(TipSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TipSearch, tip_search_clear)

/* Takes the builds that count, newest first. Returns FALSE once the answer is final. */
gboolean tip_search_add(TipSearch *search, const FinishedBuild *build);
