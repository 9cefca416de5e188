/* Opens, narrows and closes a branch's performance regressions when a build has finished.
 *
 * Figures are too many to replay a history, as is done for failures. So a build is compared only with its
 * neighbours on the timeline, and a regression keeps the cells that it is judged by as its baselines. */
#pragma once

#include "matrix/history/performance_baseline.h"
#include "matrix/history/timeline.h"

/* A cell's last build is looked for among this many commits. */
#define PERFORMANCE_MAX_COMMITS 2000

typedef struct {
    const char *name, *default_name; /* without refs/heads/; the second may be NULL */
    const Timeline *timeline;        /* with its result summaries */
    const CommitGraph *graph;
    FigureSource source;
} PerformanceBranch;

/* In both functions, `regressions` are the branch's open performance Regressions and the project's recent
 * ones, and `build` may be a build of the branch or any other build of one of its commits. */

/* Whether the timeline reaches back far enough for the update. */
gboolean performance_update_has_enough_history(const PerformanceBranch *branch, gint64 build,
                                               const GPtrArray *regressions);

typedef struct {
    Regression *regression; /* one of the list's */
    gboolean was_open;
    /* If set, the regression has turned out to be the same as this one, which stays in its place. */
    const Regression *merged_into;
} PerformanceUpdate;

/* Changes the regressions, and adds new ones to the list. Returns a PerformanceUpdate for each that must be
 * saved. The caller completes them with their project, and with regression_set_differences. */
GArray *performance_update(const PerformanceBranch *branch, gint64 build, GPtrArray *regressions);
