/* A search for the first commit, or the first value of an axis, with which a cell fails. */
#pragma once

#include "matrix/model/axes.h"

typedef enum {
    BISECT_MARK_UNTRIED,
    BISECT_MARK_GOOD,
    BISECT_MARK_BAD,     /* it failed with the signature that is being bisected */
    BISECT_MARK_SKIPPED, /* it failed in another way, or gave no verdict */
} BisectMark;

typedef enum {
    BISECT_RUNNING,
    BISECT_FOUND,
    BISECT_FAILS_THROUGHOUT, /* the first candidate, assumed to be good, is bad too */
    BISECT_INCONCLUSIVE,
    BISECT_CANCELLED,
} BisectState;

extern const char *const BISECT_MARK_NAMES[];
extern const char *const BISECT_STATE_NAMES[];

/* The build of one candidate. */
typedef struct {
    gint64 build;
    int candidate;   /* its index */
    BisectMark mark; /* BISECT_MARK_UNTRIED until the build has finished */
} BisectProbe;

typedef struct {
    gint64 id; /* 0 until it is stored */
    gint64 project_id;
    gint64 regression;    /* or 0 */
    gint64 episode;       /* the first build of the regression's episode at the time, or 0 */
    gboolean performance; /* it is of a performance regression, whose baselines judge its builds */
    char *signature;      /* these three identify the failure; `step` and `test` may be NULL */
    char *step;
    char *test;
    gint64 cell, build;    /* the failed cell that each probe builds again, and its build */
    Axes *axes;            /* of that cell */
    char *axis;            /* NULL for a bisect over commits */
    GPtrArray *candidates; /* commits or values, from the good end to the bad end */
    gboolean background;   /* its builds take only slots that no other build wants */
    BisectState state;
    char *summary;                  /* NULL while it is running */
    int last_good, first_bad;       /* indexes of candidates, or -1 */
    GArray *probes;                 /* BisectProbe, oldest first */
    gint64 created_at, finished_at; /* milliseconds since 1970, or 0 */

    /* The store reads these from other tables, and does not save them. */
    char *project;
    char *branch; /* of its regression, or NULL */
} Bisect;

void bisect_free(Bisect *bisect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisect, bisect_free)

/* The candidate with that index, or NULL for -1. */
const char *bisect_candidate(const Bisect *bisect, int index);
