/* Judges a later cell by one baseline of a performance regression: has what regressed there returned? */
#pragma once

#include "matrix/history/benchmark_source.h"
#include "matrix/history/cell_source.h"
#include "matrix/history/kernel_source.h"
#include "matrix/model/bisect.h"
#include "matrix/model/regression.h"

typedef struct {
    CellSource cells;
    KernelSource kernels;
    BenchmarkSource benchmarks;
} FigureSource;

/* Of several, the greatest counts. */
typedef enum {
    BASELINE_UNAFFECTED, /* nothing regressed between the baseline's two cells */
    BASELINE_GONE,       /* what regressed no longer exists */
    BASELINE_RETURNED,
    BASELINE_WORSE, /* these two are as in FigureVerdict */
    BASELINE_UNKNOWN,
    BASELINE_REGRESSED,
} BaselineVerdict;

const Cell *baseline_good_cell(const Baseline *baseline, CellSource source);
const Cell *baseline_bad_cell(const Baseline *baseline, CellSource source);
/* The regression's baseline for a cell with these axes, or NULL. */
Baseline *baseline_find(const Regression *regression, CellSource source, const Axes *axes);

/* The set of the families that the regression is about. A benchmark is a family by itself. The caller owns
 * it. */
GHashTable *baseline_list_families(const Regression *regression);

/* `cell` must be measured. Unless `by_family` is NULL, the verdict of each affected family is put in it,
 * under a key that it then owns. */
BaselineVerdict baseline_judge(const Baseline *baseline, FigureSource source, const Regression *regression,
                               GHashTable *families, const Cell *cell, GHashTable *by_family);
/* The same for a cell that may have caused the regression. One that lacks a benchmark may be slow all the
 * same, so it tells nothing of that benchmark. */
BaselineVerdict baseline_judge_suspect(const Baseline *baseline, FigureSource source,
                                       const Regression *regression, GHashTable *families, const Cell *cell,
                                       GHashTable *by_family);

/* The cells that a bisect over commits builds: that of the first baseline, and as many more as it takes to
 * show each family. The list borrows their Axes from the source. */
GPtrArray *baseline_choose_probe_cells(const Regression *regression, FigureSource source);
/* The mark for such a build, whose cells are `cells`. It is skipped unless they show each family. */
BisectMark baseline_mark_commit(const Regression *regression, FigureSource source, const GPtrArray *cells);

/* The mark for a build of a bisect along an axis. `axes` are the bisect's, and `cells` the build's. */
BisectMark baseline_mark_probe(const Regression *regression, FigureSource source, const Axes *axes,
                               const GPtrArray *cells);
