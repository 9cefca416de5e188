/* For the store's own files: one project's history, read as it is needed and once, within one transaction. */
#pragma once

#include "daemon/store/build_queue.h"
#include "daemon/store/rows.h"
#include "matrix/history/timeline.h"

/* For SQL: whether the `axes` of a cell have each value of the object in a parameter. One architecture
 * selects the fat builds that hold it. */
#define AXES_MATCH(parameter)                                                                         \
    "NOT EXISTS (SELECT 1 FROM json_each(" parameter ") wanted WHERE NOT EXISTS (SELECT 1 FROM "      \
    "json_each(axes) has WHERE has.key = wanted.key AND (has.value = wanted.value OR has.key = 'sm' " \
    "AND instr('+' || has.value || '+', '+' || wanted.value || '+')))) "

/* For SQL: a ref as builds.ref_name holds it. */
#define REF_NAME(ref) "replace(replace(" ref ", 'refs/heads/', ''), 'refs/tags/', '') "

/* For SQL: the ids on a page of the table's list. It reads each project's rows from an index that holds them
 * in order, and SQLite leaves a project at its first row that is too old for the page. ?1 is the sight, ?2 a
 * project or 0, and ?3 and ?4 are the Page. */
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
    GPtrArray *commits; /* to read, in order; the first `read` have been */
    GHashTable *seen;   /* the same, as a set */
    guint read;
} History;

void history_clear(History *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

/* History is read backwards from the commits that a question is about, and only as far as it needs. This
 * reads one such commit. */
void history_start_at(History *history, const char *commit);
/* The same for those of a ref's builds from this one on. */
void history_start_at_builds(History *history, const char *ref, gint64 since);
/* Reads as many commits again, the nearest first. Returns FALSE if no ancestor was left. */
gboolean history_read_more(History *history);
gboolean history_is_partial(const History *history);

/* The ref's timeline, reaching back until `suffices` is content or there is no more. NULL asks for the tip.
 */
typedef gboolean TimelineTest(const Timeline *timeline, gconstpointer context);
Timeline *history_timeline(History *history, const char *ref, TimelineTest *is_enough, gconstpointer context);

/* The history owns what these return. The first two hold what has been read, so something must have been. */
const CommitGraph *history_commit_graph(History *history);
/* The Records of the builds in which a cell passed or failed, oldest first. */
const GPtrArray *history_records(History *history);
const GPtrArray *history_cells(History *history, gint64 build);

/* Gives each point its picture, and returns the timeline. */
Timeline *history_load_summaries(History *history, Timeline *timeline);
/* Each combination's Cell from the first of these Records in which it passed or failed, or else from the
 * first that has it. The caller owns the list, but not the cells. */
GPtrArray *history_merge_cells(History *history, const GPtrArray *records);
/* The full ref of the default branch, as far as builds show it, or NULL. The caller frees it. */
char *history_default_branch(History *history);

/* What follows is each file's share of planning and finishing a build. */

/* cells.c. The caller owns the Cells. */
GPtrArray *cells_read(Transaction *transaction, gint64 build);
/* builds.c. The lowest id of the builds that have finished since then, or 0 if they are too many to narrow a
 * search. */
gint64 builds_first_since(Transaction *transaction, gint64 time);
/* queue.c */
gint64 build_queue_add(Transaction *transaction, gint64 project, const BuildRequest *build_request);
gboolean build_queue_is_full(Transaction *transaction);
/* Returns FALSE if it has finished already. */
gboolean build_queue_cancel(Transaction *transaction, gint64 build, const char *reason);
/* branches.c. Returns FALSE if no branch of that name has been built. */
gboolean branch_remove(Transaction *transaction, gint64 project, const char *branch);

/* speakers.c. Whether a re-run of chosen cells stands for its commit, as a whole build does. */
gboolean rerun_sets_status(Transaction *transaction, gint64 build);
/* inherited.c. Takes back the notifications after the message `since` that a ref's build has caused, of
 * regressions that the branch only took over from another. */
void inherited_regressions_suppress_notifications(History *history, const char *ref, gint64 since);

/* places.c */
void history_update_add_build(Transaction *transaction, gint64 build, const char *ancestry,
                              const char *ref_ancestry);
/* Records what a build's cells prove and which signatures they show, in place of any earlier record. */
void history_update_record_results(History *history, gint64 build);
/* All that follows from the end of a build. */
void history_update_finish_build(Transaction *transaction, gint64 build);

/* comparisons.c. The Records to compare it with, newest first; the caller owns the list. */
GPtrArray *comparison_find_base(History *history, gint64 build);
/* Each input in which the two cells differ, as manifest_compare_inputs gives them. */
json_t *cells_compare_inputs(Transaction *transaction, const Cell *from, const Cell *to);

/* regression_upkeep.c. `build` is the one that has just finished, or 0 to reconsider every signature. */
void regression_update_branch(History *history, const char *ref, gint64 build);
/* For a build that is not the ref's own, and can only narrow what is open, or this signature. */
void regression_update_narrow(History *history, const char *ref, const char *signature);

/* bisects.c */
void bisect_start_if_due(History *history);
/* probes.c. Queues the first build of the bisect with this id. */
void bisect_driver_begin(History *history, gint64 id);
/* Returns FALSE if the build is not one of a bisect's. */
gboolean bisect_driver_take_verdict(History *history, gint64 build);
