/* Which axis values separate the places where a cause struck from those that it spared. */
#pragma once

#include "matrix/model/axes.h"

/* Axes past this many are left out of the search. */
#define FAILING_AXES_MAX 64

/* The places of one build, with their values numbered so that many causes can be located quickly. */
typedef struct MatrixPoints MatrixPoints;

MatrixPoints *matrix_points_new(void);
void matrix_points_free(MatrixPoints *points);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MatrixPoints, matrix_points_free)

/* Returns the place's number, from 0. `sm`, unless NULL, replaces that axis: one architecture of a fat cell.
 * The axes and `sm` must outlive the places. */
guint matrix_points_add(MatrixPoints *points, const Axes *axes, const char *sm);
guint matrix_points_count(const MatrixPoints *points);

typedef enum {
    POINT_IGNORED, /* evidence for neither side */
    POINT_FAILING,
    POINT_PASSING,
    POINT_NOT_REACHED, /* neither, because the cell did not get as far */
} PointLabel;

/* `verdicts` has one entry for each place. Returns `where` as a Cause holds it, and its words in `summary`.
 * The caller owns both. */
Selector *failing_axes_find(const MatrixPoints *points, const PointLabel *labels, char **summary);
