/* What a cell's benchmark run says about a slowdown. */
#pragma once

#include "matrix/history/performance_baseline.h"

/* Looks up the results of one run by name. */
typedef struct {
    const BenchmarkRun *run; /* NULL if the cell was not compared with a base */
    GHashTable *by_name;
} RunIndex;

RunIndex run_index_new(BenchmarkSource source, const Cell *cell);
void run_index_clear(RunIndex *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunIndex, run_index_clear)

/* Is the benchmark slower than in the run's base? */
BaselineVerdict slowdown_judge_benchmark(const RunIndex *index, const char *name);

/* Puts in `by_name` a BaselineVerdict of `cell` for each of the `names` that is slower in the cell `bad`,
 * under a key that it then owns. Only a run against a commit from before the slowdown tells anything. */
void slowdown_judge_cell(const Regression *regression, BenchmarkSource source, GHashTable *names,
                         const Cell *bad, const Cell *cell, GHashTable *by_name);
