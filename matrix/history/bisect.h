/* The search for the first bad one in a row of commits, or of an axis's values. */
#pragma once

#include "matrix/model/cell.h"

/* So that a row in which nearly all must be skipped is not built whole. */
#define BISECT_MAX_BUILDS 32

typedef enum {
    BISECT_MARK_UNTRIED,
    BISECT_MARK_GOOD,
    BISECT_MARK_BAD,     /* it failed with the very signature */
    BISECT_MARK_SKIPPED, /* it failed in another way, or gave no verdict */
} BisectMark;

typedef enum {
    BISECT_RUNNING,
    BISECT_FOUND,
    BISECT_FAILS_THROUGHOUT, /* the first of the row, which was taken for good, is bad too */
    BISECT_INCONCLUSIVE,
    BISECT_CANCELLED,
} BisectState;

extern const char *const BISECT_MARK_NAMES[];
extern const char *const BISECT_STATE_NAMES[];

/* Places in the row, or -1 for none. */
typedef struct {
    BisectState state;
    int next; /* to try, while it is running */
    int last_good, first_bad;
} BisectStep;

/* The first of the row is thought good and the last bad, but nothing is found until two neighbours have both
 * been tried: the machine may have changed since, or the failure may be flaky. */
BisectStep bisect_step(const BisectMark *marks, int count);

/* The row for a bisect of a failed cell along an axis: those of `values`, and with `matrix_too` of the
 * build's `cells`, that lie on one side of its own, and then its own. That side is the older, unless only the
 * newer has a cell that passed, or any value at all. Compilers of another family and fat builds are left out.
 * The values are borrowed. */
GPtrArray *bisect_axis_candidates(const GPtrArray *cells, const Cell *failed, const char *axis,
                                  const GPtrArray *values, gboolean matrix_too);
