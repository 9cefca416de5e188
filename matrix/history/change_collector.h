/* Sums up what differs in many cells as a few Changes: one for each family and metric. */
#pragma once

#include "matrix/history/cell_difference.h"
#include "matrix/model/regression.h"

typedef struct ChangeCollector ChangeCollector;

ChangeCollector *change_collector_new(void);
void change_collector_free(ChangeCollector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChangeCollector, change_collector_free)

/* Starts the next cell, which must outlive the collector. A cell that gets no pair counts as unchanged. */
void change_collector_start_cell(ChangeCollector *collector, const Cell *cell);
/* Adds all that differs in the pair. */
void change_collector_add(ChangeCollector *collector, MeasurementPair pair);
/* Adds only what makes the pair a regression of the category. Returns whether it is one. */
gboolean change_collector_add_regressed(ChangeCollector *collector, MeasurementPair pair,
                                        PerformanceCategory category);

/* Returns the Changes, the most important first. If some members of a family regressed, its Change is about
 * those alone. The size and the hash of code are left out where another figure says more. */
GPtrArray *change_collector_list(const ChangeCollector *collector);
/* Where anything regressed, as a Cause holds it. The caller owns both results. */
Selector *change_collector_find_regressed(const ChangeCollector *collector, char **summary);
