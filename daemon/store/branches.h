/* Reads a project's branches. They have no table: a branch is the ref of some BuildRecords. Every `ref` is a
 * full name. The caller owns the results. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/branch_status.h"
#include "matrix/verdict/build.h"

/* A branch, with the latest finished build of its tip. */
typedef struct {
    gint64
        id; /* its place in the list: its latest build that was planned, and is no re-run of chosen cells */
    char *name;
    gboolean is_default;
    int open_regressions;
    gint64 build;
    char *commit;
    BuildState state;
    gint64 finished_at;
} Branch;

/* Returns a list of Branches, paged by their builds. `default_ref` may be NULL. */
GPtrArray *branches_list(Transaction *transaction, gint64 project, const char *default_ref, const Page *page);

/* What the passed cells of one build cost. */
typedef struct {
    gint64 build;
    char *commit, *subject;
    BuildState state;
    gint64 finished_at;
    int cells;
    gint64 build_ms;    /* the mean time of the build step, or -1 */
    gint64 peak_memory; /* the highest, or -1 */
} TrendPoint;

/* Returns a list of TrendPoints. Here `ref` may also be a branch's name. `axes`, unless NULL, has the values
 * that cells must have. */
GPtrArray *branches_list_trend(Transaction *transaction, gint64 project, const char *ref, const json_t *axes,
                               const Page *page);

/* Visits the FinishedBuilds that were requested or checked out under the ref's name, newest first, until
 * `visit` returns FALSE. */
typedef gboolean FinishedBuildVisitor(const FinishedBuild *build, gpointer context);
void branches_visit_finished_builds(Transaction *transaction, gint64 project, const char *ref,
                                    FinishedBuildVisitor *visit, gpointer context);

gboolean branches_has_build(Transaction *transaction, gint64 project, const char *ref);
/* These two return a branch's full ref, or NULL. The first is the branch of the latest build that was
 * requested without a ref. */
char *branches_find_built_without_ref(Transaction *transaction, gint64 project);
char *branches_find_first_built(Transaction *transaction, gint64 project);
