/* Reads one project's history within one transaction. Each part is read when it is first needed, and only
 * once. Only the store's own files use this. */
#pragma once

#include "daemon/store/build_queue.h"
#include "daemon/store/rows.h"
#include "matrix/history/timeline.h"

/* For SQL: whether a cell's `axes` have every value of the JSON object in `parameter`. A single architecture
 * also matches the fat builds that include it. */
#define AXES_MATCH(parameter)                                                                         \
    "NOT EXISTS (SELECT 1 FROM json_each(" parameter ") wanted WHERE NOT EXISTS (SELECT 1 FROM "      \
    "json_each(axes) has WHERE has.key = wanted.key AND (has.value = wanted.value OR has.key = 'sm' " \
    "AND instr('+' || has.value || '+', '+' || wanted.value || '+')))) "

/* For SQL: a ref as builds.ref_name holds it. */
#define REF_NAME(ref) "replace(replace(" ref ", 'refs/heads/', ''), 'refs/tags/', '') "

/* For SQL: the ids on one page of a table's list. Each project's rows come from an index that holds them in
 * order, so SQLite leaves a project at its first row that is too old for the page. ?1 is the Visibility, ?2
 * is a project or 0, and ?3 and ?4 are the Page. */
#define PAGE_OF(table, index, conditions)                                                                    \
    "(SELECT " table ".id FROM projects CROSS JOIN " table " INDEXED BY " index " ON project = projects.id " \
    "WHERE (public OR ?1 IN (-1, projects.id)) AND ?2 IN (0, projects.id) AND " table ".id < ?3 " conditions \
    " ORDER BY " table ".id DESC LIMIT ?4 + 1) "

typedef struct {
    Transaction *transaction;
    gint64 project;
    /* Private. */
    CommitGraph *commit_graph;
    GPtrArray *records;
    GHashTable *result_summaries, *cells;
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
gboolean history_is_partial(const History *history);

/* history_timeline returns the ref's timeline. It reads back until `is_enough` returns TRUE or the history
 * ends. If `is_enough` is NULL, it reads only enough to find the tip. */
typedef gboolean TimelineTest(const Timeline *timeline, gconstpointer context);
Timeline *history_timeline(History *history, const char *ref, TimelineTest *is_enough, gconstpointer context);

/* The History owns what the next three functions return. The first two return what has been read so far, so
 * call one of the history_start_at functions first. */
const CommitGraph *history_commit_graph(History *history);
/* The BuildRecords of the builds in which a cell passed or failed, oldest first. */
const GPtrArray *history_records(History *history);
const GPtrArray *history_cells(History *history, gint64 build);

/* Loads the ResultSummary of each entry of the timeline, and returns the timeline. */
Timeline *history_load_summaries(History *history, Timeline *timeline);
/* Returns one Cell for each combination of axes. It comes from the first of the BuildRecords in which that
 * cell passed or failed, or else from the first that has the cell. The caller owns the list, but not the
 * cells. */
GPtrArray *history_merge_cells(History *history, const GPtrArray *records);
/* The full ref of the default branch, as far as builds show it, or NULL. The caller frees it. */
char *history_default_branch(History *history);

/* The functions below are in other files of the store. They take part in planning and finishing a build. */

/* cells.c. The caller owns the Cells. */
GPtrArray *cells_read(Transaction *transaction, gint64 build);
/* builds.c. The lowest id among the builds that have finished since `time`. Returns 0 if there are too many
 * such builds for the id to narrow a search. */
gint64 builds_first_since(Transaction *transaction, gint64 time);
/* build_queue.c */
gint64 build_queue_add(Transaction *transaction, gint64 project, const BuildRequest *build_request);
gboolean build_queue_is_full(Transaction *transaction);
/* Returns FALSE if the build has finished already. */
gboolean build_queue_cancel(Transaction *transaction, gint64 build, const char *reason);
/* branches.c. Returns FALSE if no branch of that name has been built. */
gboolean branch_remove(Transaction *transaction, gint64 project, const char *branch);

/* commit_status.c. Whether a re-run of chosen cells sets its commit's status, as a whole build does. */
gboolean rerun_sets_status(Transaction *transaction, gint64 build);
/* inherited_regressions.c. Removes the notifications of regressions that the branch only inherited from
 * another branch. Looks at the outbox messages after the id `since`, which the ref's build has caused. */
void inherited_regressions_suppress_notifications(History *history, const char *ref, gint64 since);

/* history_update.c */
void history_update_add_build(Transaction *transaction, gint64 build, const char *ancestry,
                              const char *ref_ancestry);
/* Records the results of a build's cells and the signatures that they show. Replaces any earlier record. */
void history_update_record_results(History *history, gint64 build);
/* Updates the history, the regressions and the bisects after a build has ended. */
void history_update_finish_build(Transaction *transaction, gint64 build);

/* comparisons.c. The BuildRecords to compare the build with, newest first. The caller owns the list. */
GPtrArray *comparison_find_base(History *history, gint64 build);
/* Each input in which the two cells differ, as manifest_compare_inputs gives them. */
json_t *cells_compare_inputs(Transaction *transaction, const Cell *from, const Cell *to);

/* regression_update.c. `build` is the build that has just finished, or 0 to recompute every signature. */
void regression_update_branch(History *history, const char *ref, gint64 build);
/* Call this after a build that is not the ref's own. Such a build can only narrow the open regressions, and
 * the regression of `signature`. */
void regression_update_narrow(History *history, const char *ref, const char *signature);

/* bisects.c */
void bisect_start_if_due(History *history);
/* bisect_driver.c. Queues the first build of the bisect with this id. */
void bisect_driver_begin(History *history, gint64 id);
/* Returns FALSE if the build does not belong to a bisect. */
gboolean bisect_driver_take_verdict(History *history, gint64 build);
