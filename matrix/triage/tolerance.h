/* Reads by how much a test's result missed its tolerance. Test frameworks spread the numbers over several
 * lines. */
#pragma once

#include "matrix/triage/pattern.h"

#define TOLERANCE_FIGURES 6

typedef struct {
    double figures[TOLERANCE_FIGURES];
    gboolean known[TOLERANCE_FIGURES];
} Tolerance;

/* Reads from the line the figures that are still unknown. */
void tolerance_read(Tolerance *tolerance, Matcher *matcher, const char *text, gsize length);
/* FALSE unless the log gave both an error and its limit. */
gboolean tolerance_get(const Tolerance *tolerance, double *observed, double *limit);
