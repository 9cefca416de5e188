/* Decides how a test stands, from its runs in several cells, commits and branches. */
#pragma once

#include "matrix/model/test_result.h"

/* How well a build stands for the project's present code, the least first. */
typedef enum {
    STANDING_NO_REF, /* a bisect's build, or one of a bare commit */
    STANDING_OTHER_REF,
    STANDING_DEFAULT_BRANCH,
} BuildStanding;

/* One run of a test. The texts are borrowed. */
typedef struct {
    gint64 build;
    const char *commit;
    const char *axes_key;
    BuildStanding standing;
    gboolean at_tip; /* its ref pointed at the commit, and it is no re-run of chosen cells */
    TestState state;
} PlacedRun;

typedef struct {
    TestState state;    /* failed if it failed in any cell, or else passed if it passed in any */
    gint64 build;       /* a build with that result; 0 if the test has no run */
    int cells, failing; /* how many cells ran it, and in how many it failed */
} LatestResult;

/* Takes the newest commit of the best standing, and the last run in each of its cells. `runs` are PlacedRuns,
 * newest first. */
LatestResult latest_result_find(const GArray *runs);
