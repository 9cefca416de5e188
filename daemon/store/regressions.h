/* Regressions. A branch has at most one for each signature. Every `branch` is a name without refs/heads/. The
 * caller owns the results. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/bisect_progress.h"
#include "matrix/history/replay_window.h"
#include "matrix/model/regression.h"

/* Inserts the regression and sets its id, or replaces the row that has its id. */
void regressions_save(Transaction *transaction, Regression *regression);
void regressions_delete(Transaction *transaction, gint64 id);
void regressions_delete_of_branch(Transaction *transaction, gint64 project, const char *branch);
/* If a branch has a regression with each of the two signatures, only the one with the lower id is kept. */
void regressions_rename_signature(Transaction *transaction, gint64 project, const char *from, const char *to);

/* These return NULL if there is none. */
Regression *regressions_find(Transaction *transaction, gint64 id);
Regression *regressions_find_on_branch(Transaction *transaction, gint64 project, const char *branch,
                                       const char *signature);
/* The Regressions with this signature on all the project's branches. */
GPtrArray *regressions_list_of_signature(Transaction *transaction, gint64 project, const char *signature);
/* The branch's open performance Regressions, and the `recent` latest of the whole project. Oldest first. */
GPtrArray *regressions_list_performance(Transaction *transaction, gint64 project, const char *branch,
                                        int recent);
/* The gint64 ids of the builds of the last good and first bad cells of the branch's open regressions. */
GArray *regressions_list_builds_of_open(Transaction *transaction, gint64 project, const char *branch);
/* Of both kinds, over all projects. */
GPtrArray *regressions_list_open(Transaction *transaction);

/* The RegressionSpans of the branch's failures that are open or have `signature`, which may be NULL. The
 * list also has optional spans, of the regressions that one of the branch's `latest_builds` closed. */
GArray *regressions_list_spans(Transaction *transaction, gint64 project, const char *branch,
                               const char *signature, int latest_builds);
/* A BisectProspect for each of the project's open regressions, oldest first. */
GArray *regressions_list_prospects(Transaction *transaction, gint64 project);
/* The branches that have an open regression with several suspects. The branch that failed last comes first.
 */
GPtrArray *regressions_list_branches_with_suspects(Transaction *transaction, gint64 project, int limit);

/* A member that is NULL or 0 does not filter. */
typedef struct {
    gint64 project;
    const char *branch;
    const char *kind;
    const char *state;
    const char *category;
    const char *signature;
    const char *trigger;
    const char *muted;  /* "true" or "false" */
    gint64 since;       /* only those that last opened since then */
    const json_t *axes; /* values that one of its cells must have, by axis */
} RegressionFilter;

/* Returns a list of Regressions. */
GPtrArray *store_list_regressions(Store *store, const RegressionFilter *filter, Visibility visibility,
                                  const Page *page, GError **error);
Regression *store_find_regression(Store *store, gint64 id, Visibility visibility, GError **error);
