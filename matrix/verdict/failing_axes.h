/* Finds the axis values that separate the cells that failed with a cause from the cells that passed. The
 * result is the cause's `where`. */
#pragma once

#include "matrix/model/axes.h"

/* Axes past this many are left out of the search. */
#define FAILING_AXES_MAX 64

/* The matrix points of one build. A point is a cell, or one architecture of a fat cell. The axis values
 * are numbered, so that the search for many causes is fast. */
typedef struct MatrixPoints MatrixPoints;

MatrixPoints *matrix_points_new(void);
void matrix_points_free(MatrixPoints *points);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MatrixPoints, matrix_points_free)

/* Returns the point's number, from 0. For one architecture of a fat cell, `sm` replaces that axis;
 * otherwise it is NULL. The axes and `sm` must outlive the points. */
guint matrix_points_add(MatrixPoints *points, const Axes *axes, const char *sm);
/* Of two equally short answers, the one without this axis is chosen. */
void matrix_points_set_last_choice(MatrixPoints *points, const char *axis);
/* Says that the points are only the cells that have figures in two builds, and so may not be all cells. */
void matrix_points_set_only_compared(MatrixPoints *points);
guint matrix_points_count(const MatrixPoints *points);

typedef enum {
    POINT_IGNORED, /* counts as neither failing nor passing */
    POINT_FAILING,
    POINT_PASSING,
    POINT_NOT_REACHED, /* counts as neither, because the cell did not get that far */
    POINT_NOT_BUILT,   /* counts as neither, because the build left the cell out */
} PointLabel;

/* `labels` has one entry for each point. Returns `where` as a Cause holds it, and sets `summary` to the
 * same in words. The caller owns both. */
Selector *failing_axes_find(const MatrixPoints *points, const PointLabel *labels, char **summary);
