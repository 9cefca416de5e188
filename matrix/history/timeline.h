/* Orders the builds of a branch by the branch's commits. */
#pragma once

#include "matrix/history/commit_graph.h"
#include "matrix/history/failure_status.h"

/* A late announcement of an old commit is recognised if it is at most this many builds late. */
#define TIMELINE_MAX_OUT_OF_ORDER 16

/* Where a build stands in its project's history. */
typedef struct {
    gint64 build;
    char *commit;
    char *ref;  /* the full name of the ref that the build belongs to, or NULL */
    char *head; /* where the ref pointed at checkout: `commit`, or a descendant of it */
    gboolean rerun;
    gboolean whole;                      /* it lists every cell of the matrix */
    gint64 result_summary_id;            /* 0 until the build has finished, and if no cell passed or failed */
    const ResultSummary *result_summary; /* the caller fills it in before replaying a timeline */
} BuildRecord;

void build_record_free(BuildRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildRecord, build_record_free)

typedef struct {
    BuildRecord *record;
    gboolean own; /* a build of this ref, not a build of the same commit under another name */
    int depth;    /* the index of its commit in Timeline.line */
} TimelineEntry;

/* A timeline borrows from the commit graph and from the records. */
typedef struct {
    GPtrArray *line; /* commits, the tip first */
    GArray *entries; /* TimelineEntry: oldest commit first, and for one commit the oldest build first */
    const CommitGraph *graph;
} Timeline;

void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* In all the functions below, `records` are the project's BuildRecords, oldest build first. */

/* The timeline up to the ref's present tip. It is empty if the ref has no build. */
Timeline *timeline_new(const CommitGraph *graph, const GPtrArray *records, const char *ref);
/* The timeline up to `commit`, with the ref's builds up to `build`. */
Timeline *timeline_up_to(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                         const char *commit, gint64 build);
/* For a build that a force-push removed from the branch: the timeline up to that build, followed by the
 * ref's later builds in the order in which they came. */
Timeline *timeline_via_build(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                             gint64 build);
/* Returns the builds to compare a build of `commit` with: the builds of the nearest commit that `ref` has
 * built. If `ref` is NULL, any branch counts. Builds of `commit` itself count only if they came before
 * `build`. The BuildRecords are borrowed, newest first. */
GPtrArray *timeline_find_base(const CommitGraph *graph, const GPtrArray *records, const char *ref,
                              const char *commit, gint64 build);

/* The depth of the last commit before that of `bad` which carried the verdict of `good`, or else the depth of
 * `good`. If the commit of `bad` carried it too, `paths` is wrong or the machine has changed, and then no
 * commit is known to be good that was not built. */
int timeline_last_good_depth(const Timeline *timeline, const TimelineEntry *good, const TimelineEntry *bad);

/* NULL if that build is not on the timeline. */
const TimelineEntry *timeline_find(const Timeline *timeline, gint64 build);
