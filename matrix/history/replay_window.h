/* Decides how much of a branch's history a replay needs, so that its cost does not grow with the history. */
#pragma once

#include "matrix/history/timeline.h"

/* A replay covers this many of the latest builds, and all builds since the last good build of an open
 * regression. Episodes that ended before that are left as they are. */
#define REPLAY_RECENT_BUILDS 200
/* The replay also reads a lead-in of earlier builds, in which cells may last have passed. The lead-in has at
 * least this many builds. It grows until it holds two builds of the whole matrix, or reaches the maximum. */
#define REPLAY_LEAD_IN_BUILDS 200
#define REPLAY_MAX_LEAD_IN_BUILDS 2000

/* The builds of a regression that must be replayed from its last good build on. */
typedef struct {
    gint64 last_good_build, last_build;
    gboolean optional; /* the regression is closed, and is left alone if its last build is off the timeline */
} RegressionSpan;

/* In these two functions, `spans` is a GArray of RegressionSpans. */

/* The index of the first entry that a replay must judge. Negative if the timeline does not reach that far. */
int replay_window_start(const Timeline *timeline, const GArray *spans);
/* Whether the timeline reaches back to that entry, and has a full lead-in before it. */
gboolean replay_window_is_complete(const Timeline *timeline, const GArray *spans);

/* The oldest of the ref's own builds among the recent builds, or G_MAXINT64. */
gint64 replay_window_first_recent_build(const Timeline *timeline);
/* Whether the build only adds to the end of the ref's timeline, so that closed regressions stay closed. */
gboolean replay_window_only_extends(const Timeline *timeline, const GPtrArray *records, const char *ref,
                                    gint64 build);
