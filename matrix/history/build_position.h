/* Decides where a build stands in its project's history: whose build it is, and what it is compared with. */
#pragma once

#include "matrix/history/timeline.h"
#include "matrix/recipe/recipe.h"

/* Whether the tier lists every cell of the matrix. `tier` is NULL for a build without a tier. `recipe` is
 * NULL if it could not be parsed. */
gboolean build_position_tier_is_whole(const Recipe *recipe, const char *tier);

/* For a build that was requested with both a ref and a commit: returns the full ref to credit the commit to,
 * or NULL. A branch or tag is credited only if it reaches the commit. Any other ref, such as a pull
 * request's, is taken on trust. The caller frees the result. */
char *build_position_credit(const char *requested_ref, gboolean ref_reaches_commit);

/* Adjusts the record of a re-run of chosen cells. The re-run keeps its ref only if it is of the ref's `tip`,
 * since how an old commit does on today's machine says nothing about the state of the branch. `latest` is the
 * ref's latest build that is not a re-run. If that build is of the same commit and gave no verdict, the
 * re-run counts as an ordinary build. `tip` and `latest` may be NULL. */
void build_position_place_rerun(BuildRecord *rerun, const BuildRecord *latest, const char *tip);

/* Whether a build is one of a branch's own, which are compared with each other. Both may be NULL. */
gboolean build_position_follows_branch(const char *requested_base, const char *own_ref);

/* The full ref among whose builds a build's base is looked for, or NULL for any branch. Without a
 * `requested_base`, a branch is compared with whichever branch it was cut from, and anything else with the
 * default branch. Any argument may be NULL. The caller frees the result. */
char *build_position_base_ref(const char *requested_base, const char *own_ref, const char *default_ref);
