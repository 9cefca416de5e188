/* When a figure has grown enough for a performance regression, and when it has returned. */
#pragma once

#include "matrix/history/measurement.h"
#include "matrix/model/regression.h"

typedef enum {
    VERDICT_RETURNED, /* about as good as the base, or better */
    VERDICT_UNKNOWN,  /* a figure is missing */
    VERDICT_WORSE,    /* too little to open a regression, and too much to close one */
    VERDICT_REGRESSED,
} FigureVerdict;

/* This and the next are not for PERFORMANCE_SLOWER, which slowdown_rules.h judges. */
FigureVerdict performance_judge(PerformanceCategory category, const Measurement *base,
                                const Measurement *head);

/* Whether the metric is a part of a regression of that category. Besides the occupancy, the registers and
 * the shared memory that cost it are. */
gboolean performance_concerns(PerformanceCategory category, Metric metric);

/* What to do about a regression of the category. */
const char *performance_hint(PerformanceCategory category);
