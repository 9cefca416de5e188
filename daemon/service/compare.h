/* Compares a build with its base, and a failed cell with the nearest cells that passed. */
#pragma once

#include "daemon/service/history.h"
#include "matrix/history/comparison.h"
#include "matrix/history/figure_comparison.h"
#include "matrix/model/input_difference.h"

typedef struct {
    gint64 head, base;               /* `base` is 0 if no ancestor has been built */
    char *head_commit, *base_commit; /* or NULL */
    Comparison *comparison;
    FigureComparison figures;
    GPtrArray *cells; /* the head's Cells that have benchmarks */
    /* Their benchmarks are among the changes if they were measured against this commit, or if it is NULL. */
    char *benchmark_base;
} BuildComparison;

void build_comparison_free(BuildComparison *compared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildComparison, build_comparison_free)

/* Anyone who may see both builds may see the comparison. If `base` is 0, it is the nearest ancestor that has
 * been built. */
BuildComparison *compare_builds(Store *store, gint64 head, gint64 base, GError **error);
/* The same, with these Cells for those of the head. */
BuildComparison *compare_with_cells(History *history, gint64 head, const GPtrArray *cells, gint64 base);
/* How many commits a pull request includes that its base branch has after the base of `compared`. */
guint compare_count_unbuilt_base(History *history, const BuildComparison *compared);
/* Compares the build's failures with those of all builds of that ancestor. */
Comparison *compare_with_base(History *history, gint64 build);

/* A cell that passed where another cell failed. */
typedef struct {
    gint64 cell, build;
    char *commit; /* or NULL */
    Axes *axes;
    GPtrArray *differences; /* InputDifference, from this cell to the failed cell */
} PassingCell;

/* Either may be NULL. */
typedef struct {
    PassingCell *neighbour; /* in the same build */
    PassingCell *earlier;   /* with the same axes, in an earlier build */
} NearestCells;

void nearest_cells_free(NearestCells *nearest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NearestCells, nearest_cells_free)

NearestCells *compare_find_nearest(Store *store, const Cell *cell, GError **error);

/* Returns the InputDifferences between the two cells. */
GPtrArray *compare_cell_inputs(Transaction *transaction, const Cell *from, const Cell *to);
