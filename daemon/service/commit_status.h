/* Finds the build that sets a commit's status. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/build_summary.h"

/* Returns the Build with its cells. Returns NULL, with no error, if no build sets the status. */
Build *commit_status_find_build(Store *store, gint64 project, const char *commit, GError **error);
/* The same choice among the builds of one pull request, with this head and base. NULL if there is none. */
BuildSummary *commit_status_find_of_pull_request(Transaction *transaction, gint64 project, const char *ref,
                                                 const char *commit, const char *base);

/* The same choice among the builds that may decide the state of a branch or tag, given by its full ref. */
BuildSummary *commit_status_find_of_ref(Transaction *transaction, gint64 project, const char *ref,
                                        const char *commit);

/* Whether a build of chosen cells is a re-run that sets its commit's status, as a whole build does. */
gboolean rerun_sets_status(Transaction *transaction, gint64 id);
