/* The benchmark results of cells. A cell's outcome keeps its run's summary for good. The whole list of
 * results, with the samples, is kept as long as the cell's log. The caller owns what these functions return.
 */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/benchmark_base_rules.h"
#include "matrix/model/cell.h"

/* Replaces the cell's results. `run` may be NULL. */
void benchmarks_save(Transaction *transaction, gint64 cell, const BenchmarkRun *run);
void benchmarks_remove_results(Transaction *transaction, gint64 cell);

/* NULL if the cell has no run. Once its results are no longer kept, this is the summary. */
BenchmarkRun *benchmarks_find(Transaction *transaction, gint64 cell);
/* The same, but a cell with no run is not found. */
BenchmarkRun *store_find_benchmarks(Store *store, gint64 cell, GError **error);

/* The PastRuns of a cell with these axes in the ref's finished builds, newest first. */
GPtrArray *benchmarks_list_past_runs(Transaction *transaction, gint64 project, const char *ref,
                                     const Axes *axes, int limit);

/* One benchmark in one cell. */
typedef struct {
    gint64 cell;
    Axes *axes;
    BenchmarkRun *run; /* with that one result */
} CellBenchmark;

/* The CellBenchmarks of that name in the build's cells that have these values of axes, in order. */
GPtrArray *store_list_benchmark(Store *store, gint64 build, const json_t *axes, const char *name,
                                GError **error);
