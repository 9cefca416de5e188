/* A branch that is cut from a broken branch, or that merges a broken default branch, has the regression too.
 * Listeners know of such an inherited regression already, so they are not told again. */
#pragma once

#include "matrix/history/commit_graph.h"
#include "matrix/model/regression.h"

/* `others` are the project's Regressions with the same signature, and may include `own`. `default_branch` is
 * a name, or NULL. `is_new_branch` says that no build of the branch had a verdict before the regression
 * opened. A regression on the default branch is never inherited. */
gboolean regression_is_inherited(const CommitGraph *graph, const Regression *own, const GPtrArray *others,
                                 const char *default_branch, gboolean is_new_branch);
