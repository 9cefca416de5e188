/* Pairs the kernels and artifacts of one cell with those of another. */
#pragma once

#include "matrix/history/kernel_source.h"
#include "matrix/history/measurement.h"

/* One of the two is NULL if only the other cell has it. */
typedef struct {
    const Measurement *base, *head;
} MeasurementPair;

typedef struct {
    GArray *pairs;          /* MeasurementPair; those with equal figures may be missing */
    gboolean kernels_known; /* FALSE if a cell's kernels are no longer kept */
    /* Private. */
    KernelList *kernels[2];
    GArray *measurements[2];
} CellDifference;

/* Both cells must be measured, and outlive the result. It has only the members of `family`, unless that is
 * NULL.
 *
 * A kernel is paired by its name, even if it moves to another source. If its parameters or its template
 * arguments change, it is paired where only one kernel is left on each side. So is an artifact whose path has
 * another version. */
CellDifference *cell_difference_new(KernelSource source, const Cell *base, const Cell *head,
                                    const char *family);
void cell_difference_free(CellDifference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CellDifference, cell_difference_free)
