/* Decides whether a build publishes, and what its publish step means for its verdict and its commit's status.
 * Each `builds` is the BuildSummaries of one commit, newest first. */
#pragma once

#include "matrix/history/build_summary.h"
#include "matrix/plan/inventory.h"

/* Whether the recipe's publish step names the event of this request. A bisect has no event. */
gboolean publish_is_asked_for(const Recipe *recipe, const BuildRequest *request);

typedef struct {
    const BuildSummary *build; /* its cells have passed */
    const GPtrArray *builds;
    gboolean untrusted;  /* anyone may have written the commit */
    gboolean background; /* Heddle started it, to confirm a failure */
    gboolean on_ref;     /* a branch, tag or pull request leads to the commit */
    gboolean whole;      /* it has every cell of the matrix, or of its event's tier */
} PublishFacts;

typedef enum {
    PUBLISH_DECISION_RUN,
    PUBLISH_DECISION_SKIP,   /* the build passes */
    PUBLISH_DECISION_REFUSE, /* the build is an error */
} PublishDecision;

/* Unless the step is to run, sets `reason`, which the caller frees. */
PublishDecision publish_decide(const PublishFacts *facts, char **reason);

/* Whether a re-run's Cells include each of the original's Cells that can be built. */
gboolean publish_rerun_is_whole(const GPtrArray *cells, const GPtrArray *original);
/* The Cell whose tools the step uses: the first that passed and whose toolchain is in the inventory, or else
 * the first that passed. */
const Cell *publish_choose_cell(const GPtrArray *cells, const Recipe *recipe, const Inventory *inventory);

/* Changes the verdict of a build whose cells passed, if its publish step did not pass. */
void publish_apply_to_verdict(Build *build);

/* Whether the build's publish step did not pass, and no later build stands for the same event and ref. */
gboolean publish_failure_stands(const GPtrArray *builds, const BuildSummary *build);
/* Whether the build skipped its publish step, and no other build has done that work. A fork's build owes
 * none. */
gboolean publish_is_still_owed(const GPtrArray *builds, const BuildSummary *build);
