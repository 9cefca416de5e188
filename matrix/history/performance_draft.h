/* A performance regression while an update changes it, and what the parts of that update share. */
#pragma once

#include "matrix/history/performance_update.h"

typedef struct {
    Regression *regression;
    GHashTable *families; /* the set that it is about; `changes` follows at the end */
    gboolean was_open;
    gboolean changed;           /* it must be saved */
    gboolean baselines_changed; /* all builds after its baselines must be judged, not only the new build */
    const Regression *merged_into;
} Draft;

typedef struct {
    const PerformanceBranch *branch;
    GPtrArray *regressions; /* owns the Regressions */
    GPtrArray *drafts;      /* Draft, one for each of them */
} Drafts;

/* A measured cell of one of the timeline's builds. Both are NULL for none. */
typedef struct {
    const TimelineEntry *entry;
    const Cell *cell;
} TimelineCell;

Drafts drafts_new(const PerformanceBranch *branch, GPtrArray *regressions);
void drafts_clear(Drafts *drafts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Drafts, drafts_clear)

/* Adds an open regression with no range, families or baselines. `family` is the first that it will get. */
Draft *drafts_add(Drafts *drafts, PerformanceCategory category, gint64 opening_build, const char *family);
/* The branch's regression of the category with exactly this range, other than `but`. NULL if there is none.
 */
Draft *drafts_find(const Drafts *drafts, PerformanceCategory category, const char *last_good,
                   const char *first_bad, const Draft *but);
gboolean draft_is_of_branch(const Draft *draft, const PerformanceBranch *branch);

Episode *draft_episode(const Draft *draft);
/* The two commits must be on the timeline. */
void draft_set_range(Draft *draft, const Timeline *timeline, const char *last_good, gint64 last_good_cell,
                     const char *first_bad, gint64 first_bad_cell);
/* Sets `changes` and `text` from the baselines, and `where` and `cells` from those that are open, if any is.
 */
void draft_describe(Draft *draft, FigureSource source);
/* A regression's `text`, from its Changes. The caller frees it. */
char *draft_describe_changes(const GPtrArray *changes);

/* The index of the commit in the timeline's line, or -1. */
int timeline_depth_of(const Timeline *timeline, const char *commit);
/* The entry's cell with this axes_key, if it is measured. */
TimelineCell timeline_cell_at(const PerformanceBranch *branch, const TimelineEntry *entry, const char *key);
