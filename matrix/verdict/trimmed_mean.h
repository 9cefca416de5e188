/* Estimates the centre of a few values, of which some may be outliers, by Tukey and McLaughlin's method. */
#pragma once

#include <glib.h>

typedef struct {
    double mean;  /* without the lowest and the highest fifth; NAN for no values */
    double error; /* its standard error; NAN for fewer than two values */
    int degrees;  /* of freedom, for Student's t */
} TrimmedMean;

/* These two sort the values. */
TrimmedMean trimmed_mean_of(double *values, int count);
/* NAN for no values. */
double median_of(double *values, int count);

/* The chance that Student's t is above `t`. */
double student_tail(double t, int degrees);
/* The t above which that chance, which is below a half, is left. */
double student_quantile(double tail, int degrees);
