/* The builds that tell a branch's story, in the order of its commits. */
#pragma once

#include "matrix/history/commit_graph.h"
#include "matrix/history/result_summary.h"

/* How many builds back a late announcement of an old commit is recognised as such. */
#define TIMELINE_MAX_OUT_OF_ORDER 16

/* A finished build. */
typedef struct {
    gint64 build;
    char *commit;
    char *ref;  /* in full: whose build it is; NULL for nobody's */
    char *head; /* where the ref pointed at the checkout: that commit, or one that comes from it */
    gboolean rerun;
    gboolean whole; /* it lists every cell of the matrix */
    gint64 result_summary_id;
    const ResultSummary *result_summary; /* whoever replays a timeline fills it in */
} BuildRecord;

void build_record_free(BuildRecord *record);

typedef struct {
    BuildRecord *record;
    gboolean own; /* a build of this ref, and not of one of its commits under another name */
    int depth;    /* its commit's place in the line */
} TimelineEntry;

/* It borrows from the lineage and the records. */
typedef struct {
    GPtrArray *line; /* commits, the tip first */
    GArray *entries; /* Point, oldest commit first, and for one commit the oldest build first */
} Timeline;

void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* In all of these, `records` are the project's, oldest build first. */

/* Up to the ref's present tip. It is empty if the ref has no build. */
Timeline *timeline_new(const CommitGraph *graph, const GPtrArray *records, const char *ref);
/* Up to this commit, with the ref's builds up to this one. */
Timeline *timeline_up_to(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                         const char *commit, gint64 build);
/* For a build that a force-push has left behind: the timeline as far as that one, then the ref's later
 * builds as they came. */
Timeline *timeline_via_build(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                             gint64 build);
/* The builds to compare this commit's with: those of the nearest commit that `ref`, or with NULL any branch,
 * has built. Of the same commit, only builds before `build` count. Returns borrowed Records, newest first. */
GPtrArray *timeline_find_base(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                              const char *commit, gint64 build);

/* NULL if that build is not on it. */
const TimelineEntry *timeline_find(const Timeline *timeline, gint64 build);
