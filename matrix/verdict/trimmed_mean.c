#include "matrix/verdict/trimmed_mean.h"

#include <math.h>
#include <stdlib.h>

#define QUANTILE_STEPS 40

static int compare_values(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double median_of(double *values, int count)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, compare_values);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

TrimmedMean trimmed_mean_of(double *values, int count)
{
    if (count < 2)
        return (TrimmedMean){median_of(values, count), NAN, 0};
    qsort(values, count, sizeof *values, compare_values);
    int cut = count / 5, kept = count - 2 * cut;
    double lowest = values[cut], highest = values[count - 1 - cut], sum = 0, squares = 0;
    for (int i = cut; i < count - cut; i++)
        sum += values[i];
    /* The error comes from the winsorized values, in which those that were cut equal the nearest one kept. */
    double winsorized_mean = (sum + cut * (lowest + highest)) / count;
    for (int i = 0; i < count; i++) {
        double distance = CLAMP(values[i], lowest, highest) - winsorized_mean;
        squares += distance * distance;
    }
    return (TrimmedMean){sum / kept, sqrt(squares / (kept * (kept - 1))), kept - 1};
}

/* For whole degrees of freedom, the distribution is a finite series in the cosine of this angle. */
static double tail_at_angle(double angle, int degrees)
{
    gboolean odd = degrees % 2;
    double cosine = cos(angle), term = odd ? cosine : 1, series = 0;
    for (int power = odd; power < degrees - 1; power += 2) {
        series += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return (1 - (odd ? (angle + sin(angle) * series) / G_PI_2 : sin(angle) * series)) / 2;
}

double student_tail(double t, int degrees)
{
    return tail_at_angle(atan(t / sqrt(degrees)), degrees);
}

double student_quantile(double tail, int degrees)
{
    double low = 0, high = G_PI_2;
    for (int step = 0; step < QUANTILE_STEPS; step++) {
        double middle = (low + high) / 2;
        *(tail_at_angle(middle, degrees) > tail ? &low : &high) = middle;
    }
    return sqrt(degrees) * tan(high);
}
