/* Chooses the commit that one cell's benchmarks are measured against. */
#pragma once

#include "matrix/history/commit_graph.h"
#include "matrix/model/benchmark.h"

/* The cell's benchmark run in an earlier build of the branch. */
typedef struct {
    char *commit;
    char *base_commit; /* or NULL */
    BenchmarkRunState state;
    gboolean broke_some;    /* the step failed, and left no time for a benchmark that the base has */
    gboolean may_be_slower; /* a result is unclear, and its estimate is past the threshold */
} PastRun;

/* `of_failed_step` is the run or its summary if the step failed, and else NULL. */
gboolean past_run_broke_some(const BenchmarkRun *of_failed_step);
/* `run` may be a summary, or NULL. */
gboolean past_run_may_be_slower(const BenchmarkRun *run);

void past_run_free(PastRun *run);

/* For a build that is no branch's own, such as a pull request's, the three lists are empty. */
typedef struct {
    const CommitGraph *graph;
    const char *commit;
    const char *merge_base;    /* with the branch that it is compared with; or NULL */
    const GPtrArray *runs;     /* PastRun, the newest build first */
    const GPtrArray *open;     /* the last good commit of each slowdown that is open in the cell */
    const GPtrArray *accepted; /* the first bad commit of each that was accepted */
} BaseFacts;

/* Returns a commit that it borrows from the facts, or NULL for a first commit. Sets `certain` unless a longer
 * graph could change the answer. */
const char *benchmark_base_from(const BaseFacts *facts, gboolean *certain);
