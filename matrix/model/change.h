/* Defines a change: what happened to one figure of a kernel, an artifact or a benchmark between two builds.
 */
#pragma once

#include "matrix/model/axes.h"

/* A list of changes in the API ends after this many. */
#define MAX_CHANGES_LISTED 200

/* The most important first. */
typedef enum {
    METRIC_TIME, /* of a benchmark, in nanoseconds */
    METRIC_SPILLS,
    METRIC_OCCUPANCY, /* in percent */
    METRIC_REGISTERS,
    METRIC_SHARED,
    METRIC_STACK,
    METRIC_SIZE, /* of an artifact */
    METRIC_CODE_SIZE,
    METRIC_ADDED, /* these two count kernels */
    METRIC_REMOVED,
    METRIC_CODE_HASH,
    METRIC_COUNT,
} Metric;

extern const char *const METRIC_NAMES[];

/* One change stands for a whole family: the instances and overloads of a kernel, or the artifacts whose paths
 * differ only in numbers. */
typedef struct {
    char *family; /* "blur", "dist/demo-*.whl" */
    gint64 count; /* how many of the family changed */
    Metric metric;
    char *example;      /* the name or path of the member that changed most */
    char *source;       /* of the example; NULL for an artifact */
    gint64 base, head;  /* the figures of the example */
    gboolean regressed; /* it is large enough for a performance regression */
    Selector *where;    /* as in a Cause */
    char *summary;      /* `where` in words */
    /* Only METRIC_TIME has these: the result in the cell where it changed most. */
    struct BenchmarkResult *benchmark;
    gint64 cell;
} Change;

void change_free(Change *change);
/* An empty list that owns its Changes. */
GPtrArray *change_list_new(void);

/* The example if it changed alone, and else the family: "blur<...>". The caller frees these two. */
char *change_subject(const Change *change);
/* "spills 0 -> 48 bytes" */
char *change_describe(const Change *change);

json_t *change_to_json(const Change *change);
Change *change_from_json(const json_t *json);
/* Sets the object's `changes` to the first of the Changes, and `changes_left_out` to the number of the rest.
 */
void changes_add_to_json(json_t *object, const GPtrArray *changes);
