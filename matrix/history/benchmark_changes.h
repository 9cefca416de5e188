/* Sums up the benchmark results of many cells as Changes: one for each benchmark and verdict. */
#pragma once

#include "matrix/history/benchmark_source.h"
#include "matrix/model/change.h"

/* Lists what is slower, failed, gone or faster in the runs of the `cells`, the most important first. With a
 * set of `names`, it lists only those benchmarks, and only where they are slower. The `unaffected` Cells,
 * which may be NULL, count as having no change. */
GPtrArray *benchmark_changes_list(BenchmarkSource source, const GPtrArray *cells, const GPtrArray *unaffected,
                                  GHashTable *names);

/* Tells the `affected` Cells from the `unaffected`, as a Cause's `where` does. The caller owns both results.
 */
Selector *benchmark_changes_locate(const GPtrArray *affected, const GPtrArray *unaffected, char **summary);

/* Whether the cell was measured against `base_commit`, or against any commit if that is NULL. */
gboolean benchmark_changes_cover(const Cell *cell, const char *base_commit);
/* Adds the Changes of those of the head's Cells. A slowdown goes first, and the others after what has
 * regressed. */
void benchmark_changes_merge(GPtrArray *changes, BenchmarkSource source, const GPtrArray *head,
                             const char *base_commit);
