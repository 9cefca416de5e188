/* Turns the replay of one failure on a branch into the regression to store. A replay may cover only the
 * recent builds, so its episodes are merged with those of the stored regression. */
#pragma once

#include "matrix/history/cell_source.h"
#include "matrix/history/regression_replay.h"

typedef struct {
    const Timeline *timeline;
    guint lead_in;         /* how many entries at the start have too few earlier builds to be judged */
    gboolean from_scratch; /* the failures themselves may have changed */
    CellSource cells;
    GHashTable *known_causes; /* from regression_update_new_known_causes, or NULL */
} BranchReplay;

/* Lets the failures of one replay share the search for the causes among the same cells. */
GHashTable *regression_update_new_known_causes(void);

/* In all of these, `stored` is NULL if the failure has no regression on the branch yet. */

/* Like regression_replay, but without the episodes that come from seeing only a part of a stored episode. */
GPtrArray *regression_update_replay(const BranchReplay *branch, const FailureKey *failure_key,
                                    const Regression *stored);

/* Whether a force-push removed the stored regression's last build, and the failure is not open on the new
 * commits. These `episodes` then say nothing about the regression. If it is open, it is not fixed until its
 * cells have passed, which a replay of timeline_via_build shows. */
gboolean regression_update_is_orphaned(const Timeline *timeline, const GPtrArray *episodes,
                                       const Regression *stored);
/* Whether the stored regression is open, but the replay of its builds finds none. That happens when a build
 * between its last good and first bad ones finishes late, and lacks the failing cell or step. */
gboolean regression_update_is_unfounded(const BranchReplay *branch, const GPtrArray *episodes,
                                        const Regression *stored);

typedef struct {
    Regression *regression; /* the caller owns it; NULL if there is nothing to save */
    const Cell *last_good, *first_bad;
} RegressionUpdate;

/* The caller completes the regression with its project and branch, and with regression_set_differences. */
RegressionUpdate regression_update_make(const BranchReplay *branch, const char *signature,
                                        const GPtrArray *episodes, const Regression *stored);

/* Takes ownership of the differences between the update's two cells, and sets the trigger from them. */
void regression_set_differences(Regression *regression, GPtrArray *differences);
