/* How a rule gets all of a cell's benchmark results, and learns which commits they were measured against. */
#pragma once

#include "matrix/model/benchmark.h"
#include "matrix/model/cell.h"

typedef struct {
    /* NULL if the cell has no run. The run must outlive whatever the rule returns. */
    const BenchmarkRun *(*run_of)(gpointer context, const Cell *cell);
    /* As commit_graph_descends. */
    gboolean (*descends)(gpointer context, const char *commit, const char *ancestor);
    gpointer context;
} BenchmarkSource;
