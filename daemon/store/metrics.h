/* Counts each project's builds, cells and regressions, for /metrics. */
#pragma once

#include "daemon/store/store.h"

typedef enum {
    METRIC_BUILDS,
    METRIC_CELLS,
    METRIC_REGRESSIONS,
    METRIC_QUEUE_WAIT, /* the seconds that the oldest queued build has waited */
} ProjectMetric;

typedef struct {
    ProjectMetric metric;
    char *project;
    char *state; /* the state that was counted; NULL for METRIC_QUEUE_WAIT */
    gint64 value;
} MetricSample;

/* Returns a list of MetricSample. */
GPtrArray *store_list_metrics(Store *store, Visibility visibility, GError **error);
