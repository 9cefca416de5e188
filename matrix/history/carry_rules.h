/* Decides whether a push or pull request is built, or carries the verdict of an earlier build that had the
 * same hash of its `paths` (see paths_hash.h). When in doubt, it is built. */
#pragma once

#include "matrix/history/build_summary.h"
#include "matrix/history/commit_graph.h"

/* How many of a ref's latest builds are looked at. */
#define CARRY_MAX_CANDIDATES 100

/* A build that was not itself carried. */
typedef struct {
    BuildSummary *build;
    char *hash;          /* of its `paths`; NULL if it has none, or has not got that far */
    char *head;          /* as in its BuildRecord, or NULL */
    gboolean background; /* it takes only slots that no other build wants */
    /* A cell that is not allowed to fail has no verdict, or has failed and lost its log to the retention. */
    gboolean has_gaps;
    gboolean sets_status; /* only for a re-run of chosen cells: see rerun_replaces_baseline */
} CarryCandidate;

void carry_candidate_free(CarryCandidate *candidate);

/* Returns the CarryCandidates of a commit, newest first. They must last until the decision is made. */
typedef const GPtrArray *CandidatesOfCommit(gpointer context, const char *commit);

typedef struct {
    const BuildSummary *build; /* with its commit and its tier */
    const char *hash;
    char *const *wider_tiers; /* see carry_list_wider_tiers */
    gboolean publishes;       /* the recipe publishes on its event */
    gboolean on_ref;          /* its ref still leads to the commit */
    /* The CarryCandidates that came before it, newest first, without those of chosen cells: of its own ref,
     * and of a pull request's base or else the default branch. */
    const GPtrArray *own, *base;
    const CommitGraph *graph; /* the commit and its ancestors */
    CandidatesOfCommit *of_commit;
    gpointer context;
} CarryFacts;

typedef enum {
    CARRY_BUILD,
    CARRY_WAIT, /* decide again once `source` has ended */
    CARRY_VERDICT,
} CarryAction;

typedef struct {
    CarryAction action;
    const BuildSummary *source; /* NULL for CARRY_BUILD */
} CarryDecision;

/* Tags, schedules, re-runs, bisects and builds by hand are always built. So is a build that is resumed
 * with its plan. */
gboolean carry_is_allowed(const BuildRequest *request);

/* The names of the tiers that do all that `tier` does: they have the whole matrix, and leave out no benchmark
 * that `tier` runs. `tier` may be NULL. The caller frees the list. */
GStrv carry_list_wider_tiers(const Recipe *recipe, const char *tier);

CarryDecision carry_decide(const CarryFacts *facts);

/* The build whose verdict now stands for that of the finished build `id`, in the builds that have carried it:
 * the latest finished build of the same commit and tier that counts for the commit's status. `of_commit` is
 * as from CandidatesOfCommit. NULL if that is `id` itself, or gave no verdict. A failure counts even if some
 * cells have no verdict, although no new build would carry it. */
const BuildSummary *carry_find_replacement(const GPtrArray *of_commit, gint64 id);

/* The `reason` of a build that carries the verdict of `source`. The caller frees it. */
char *carry_explain(const BuildSummary *source);
