/* A failure that broke a branch, with each time that it did so; or figures that got worse on a branch. */
#pragma once

#include "matrix/model/axes.h"
#include "matrix/model/change.h"
#include "matrix/model/failure.h"
#include "matrix/model/input_difference.h"

typedef enum {
    REGRESSION_FAILURE,
    REGRESSION_PERFORMANCE,
} RegressionKind;

typedef enum {
    PERFORMANCE_SPILLS,
    PERFORMANCE_OCCUPANCY,
    PERFORMANCE_SIZE,
    PERFORMANCE_SLOWER, /* those before it are of the figures of kernels and artifacts */
    PERFORMANCE_CATEGORY_COUNT,
} PerformanceCategory;

typedef enum {
    REGRESSION_OPEN,
    REGRESSION_FIXED,
    REGRESSION_DROPPED,  /* its cells, their step or their tests left the recipe without passing */
    REGRESSION_ACCEPTED, /* only a performance regression can be */
} RegressionState;

/* What changed between the last good cell and the first bad cell. */
typedef enum {
    REGRESSION_TRIGGER_CODE,
    REGRESSION_TRIGGER_ENVIRONMENT,
    REGRESSION_TRIGGER_BOTH,
} RegressionTrigger;

extern const char *const REGRESSION_KIND_NAMES[];
extern const char *const PERFORMANCE_CATEGORY_NAMES[];
extern const char *const REGRESSION_STATE_NAMES[];
extern const char *const REGRESSION_TRIGGER_NAMES[];

/* One time that a regression was open. */
typedef struct {
    char *last_good, *first_bad;    /* commits */
    char *fixed_in;                 /* NULL while it is open, and if it was dropped */
    gint64 first_build, last_build; /* the first and the last of the branch's builds that had the failure */
} Episode;

Episode *episode_copy(const Episode *episode);
void episode_free(Episode *episode);
gboolean episode_equal(const Episode *a, const Episode *b);
/* An empty list that owns its Episodes. */
GPtrArray *episode_list_new(void);

/* The two cells between which one combination of axes regressed. A later cell is judged against the good one.
 */
typedef struct {
    gint64 good_build, good_cell;
    gint64 bad_build, bad_cell;
    gint64 closing_build; /* where the figures returned; 0 until then */
    gboolean dropped;     /* they did not return: the cell or the kernels were gone */
} Baseline;

/* All members but `episodes` describe the latest episode. */
typedef struct {
    gint64 id; /* 0 until it is stored */
    gint64 project_id;
    RegressionKind kind;
    char *branch;      /* without refs/heads/ */
    char *signature;   /* of the failure. That of a performance regression only tells it from others */
    Category category; /* of the failure */
    char *text;
    char *hint; /* or NULL */
    char *test; /* or NULL */
    RegressionState state;
    RegressionTrigger trigger;
    gint64 last_good_cell, first_bad_cell;
    GPtrArray *differences; /* InputDifference, between those two cells */
    int suspects;           /* how many commits may have caused it */
    Selector *where;        /* as in a Cause */
    char *summary;          /* `where` in words */
    GArray *cells;          /* the gint64 ids of the cells that have the failure */
    gint64 closing_build;   /* 0 while it is open */
    gboolean inherited;     /* it is open only because the branch took it over from another branch */
    GPtrArray *episodes;    /* Episode, oldest first; never empty */

    /* Only a performance regression has these. It has one episode. */
    PerformanceCategory performance_category;
    GPtrArray *changes;   /* Change */
    GPtrArray *baselines; /* Baseline; the first has the axes of `first_bad_cell` */
    char *accepted_by;    /* the name of a token, or NULL */
    gint64 accepted_at;   /* milliseconds since 1970, or 0 */

    /* The store reads these from other tables, and does not save them. */
    char *project;
    gint64 first_bad_build;
    char *subject, *author; /* of the first bad commit */
    gint64 bisect;          /* the latest one of the latest episode, or 0 */
    gboolean muted;
    gint64 opened_at, closed_at; /* milliseconds since 1970, or 0 */
} Regression;

void regression_free(Regression *regression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Regression, regression_free)

const Episode *regression_latest_episode(const Regression *regression);
const char *regression_category_name(const Regression *regression);
gboolean regression_is_slowdown(const Regression *regression);

/* Closes an open performance regression. `by` may be NULL. */
void regression_accept(Regression *regression, const char *by, gint64 time);
void regression_withdraw_acceptance(Regression *regression);

/* The document that the API serves, and that a notification carries. */
json_t *regression_to_json(const Regression *regression);
/* `episodes`, `cells` and `baselines` are also stored as JSON. */
json_t *episodes_to_json(const GPtrArray *episodes);
GPtrArray *episodes_from_json(const json_t *json);
json_t *cell_ids_to_json(const GArray *ids);
GArray *cell_ids_from_json(const json_t *json);
json_t *baseline_to_json(const Baseline *baseline);
Baseline *baseline_from_json(const json_t *json);
