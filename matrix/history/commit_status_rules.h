/* Decides which of a commit's builds sets the commit's status. Each `builds` is the BuildSummaries of one
 * commit, newest first. */
#pragma once

#include "matrix/history/build_summary.h"

/* A commit may be built for a branch, a pull request and a schedule, in different tiers. The newest build of
 * each tier counts, and so do any unfinished build and any whose failure to publish stands. The worst of them
 * sets the status, so a small tier that passes cannot hide a large tier that failed or has not finished.
 *
 * Some builds count only if there is no other, in this order of preference: builds of forks, cancelled
 * builds, and manual builds that ended without a plan. Any other build without a plan counts only while it is
 * the newest.
 *
 * Leave out the builds of chosen cells, except re-runs for which rerun_replaces_baseline is true. Returns
 * NULL if there is no build. */
const BuildSummary *commit_status_choose_build(const GPtrArray *builds);
/* Whether the build is an unfinished run of a schedule whose tier has a verdict for the commit already. Leave
 * it out too, so that the status does not go back to pending with each run. */
gboolean commit_status_awaits_repeat(const GPtrArray *builds, const BuildSummary *build);
/* The newest build of each branch, tag and pull request among the builds, up to a limit. The caller owns only
 * the list. */
GPtrArray *commit_status_list_refs(const GPtrArray *builds);

/* The build that a re-run is compared with: the last whole build of the same tier before it. A build that was
 * not cancelled is preferred. NULL if there is none, or if `rerun` is not a re-run. */
const BuildSummary *rerun_find_baseline(const GPtrArray *builds, const BuildSummary *rerun);
/* Whether `build` is the re-run, its baseline, or a re-run between them. */
gboolean rerun_builds_on(const GPtrArray *builds, const BuildSummary *rerun, const BuildSummary *build);

/* How one cell ended. */
typedef struct {
    gint64 build;
    char *axes_key;
    CellState state;
    gboolean allow_failure;
    gboolean last_step_passed; /* FALSE in a passed cell if its GPU tests reached no card */
} CellResult;

void cell_result_free(CellResult *result);

typedef struct {
    const BuildSummary *rerun, *baseline;
    const GPtrArray *builds;
    const GPtrArray *chosen;  /* the Axes of the re-run's cells */
    const GPtrArray *results; /* the CellResults of the baseline and of the re-runs after it, oldest first */
    const Recipe *recipe;     /* the re-run's, or NULL */
} RerunFacts;

/* Whether a re-run of chosen cells sets its commit's status, as a whole build does. Each cell of the baseline
 * is first updated by the re-runs since. The re-run must then cover every cell that keeps the baseline from
 * passing. If every cell had passed, the re-run sets the status only when it fails or covers every cell. A
 * re-run that leaves the commit unpublished never sets it. */
gboolean rerun_replaces_baseline(const RerunFacts *facts);
