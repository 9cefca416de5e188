/* Reads one project's history within one transaction. Each part is read when it is first needed, and only
 * once. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/performance_baseline.h"
#include "matrix/history/timeline.h"

typedef struct {
    Transaction *transaction;
    gint64 project;
    /* Private. */
    CommitGraph *commit_graph;
    GPtrArray *records;
    GHashTable *result_summaries, *cells, *benchmarks;
    GPtrArray *commits; /* the commits to read, in order; the first `read` of them are done */
    GHashTable *seen;   /* the same, as a set */
    guint read;
} History;

void history_clear(History *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

/* History is read backwards from the commits of interest, and only as far as needed. This function adds one
 * such commit, and reads it. */
void history_start_at(History *history, const char *commit);
/* The same, for the commits of a ref's builds from the build `since` on. */
void history_start_at_builds(History *history, const char *ref, gint64 since);
/* Doubles the number of commits that have been read, nearest first. Returns FALSE if no ancestor was left. */
gboolean history_read_more(History *history);
/* The same, but it also returns FALSE once PERFORMANCE_MAX_COMMITS have been read. */
gboolean history_read_more_recent(History *history);
gboolean history_is_partial(const History *history);

/* Reads enough history to tell which of the ref's builds is its tip, and returns the ref's timeline. */
Timeline *history_timeline(History *history, const char *ref);
/* Reads more history, and replaces the ref's timeline with a longer one. Returns FALSE if no ancestor was
 * left. */
gboolean history_extend_timeline(History *history, const char *ref, Timeline **timeline);
/* Loads the ResultSummary of each entry of the timeline, and returns the timeline. */
Timeline *history_load_summaries(History *history, Timeline *timeline);

/* The History owns what the next three functions return. The first two return what has been read so far, so
 * read something first. */
const CommitGraph *history_commit_graph(History *history);
/* The BuildRecords of the builds in which a cell passed or failed, oldest first. */
const GPtrArray *history_records(History *history);
const GPtrArray *history_cells(History *history, gint64 build);
/* history_cells, for the rules in matrix/history/. */
CellSource history_cell_source(History *history);
/* The same, with the cells' kernels and benchmarks. */
FigureSource history_figure_source(History *history);

/* Gives the History cells that were read elsewhere. The second is for a History that has read none yet, and
 * makes the two share all their cells from now on. */
void history_set_cells(History *history, gint64 build, GPtrArray *cells);
void history_share_cells(History *history, const History *other);

/* Saves what passed and failed in the build, which puts the build on its timelines. */
void history_save_result_summary(History *history, gint64 build);

/* The full ref of the default branch, or NULL if that is not known. The caller frees it. */
char *history_default_branch(History *history);
