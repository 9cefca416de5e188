/* Searches an ordered list of candidates for the first bad one. The candidates are commits, or values of
 * an axis. */
#pragma once

#include "matrix/model/bisect.h"
#include "matrix/model/cell.h"

/* The limit keeps a bisect from building every candidate when nearly all must be skipped. */
#define BISECT_MAX_BUILDS 32

/* The numbers are indexes of candidates, or -1 for none. */
typedef struct {
    BisectState state;
    int next; /* the candidate to build next, while the bisect is running */
    int last_good, first_bad;
} BisectStep;

/* The first candidate is assumed to be good and the last to be bad. Even so, the result is BISECT_FOUND
 * only when two neighbours have both been built: the machine may have changed since, or the failure may be
 * flaky. */
BisectStep bisect_step(const BisectMark *marks, int count);

/* Returns the candidates for a bisect of a failed cell along an axis. They are the values on one side of
 * the failed cell's value, followed by that value. The values come from `values` and, with `matrix_too`,
 * from the build's `cells`.
 *
 * The older side is used, unless only the newer side has a cell that passed, or only the newer side has
 * any value. Compilers of another family and fat builds are left out. The values are borrowed. */
GPtrArray *bisect_axis_candidates(const GPtrArray *cells, const Cell *failed, const char *axis,
                                  const GPtrArray *values, gboolean matrix_too);
