/* Ends a build with the verdict of an earlier build, if nothing in the recipe's `paths` has changed. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/carry_rules.h"
#include "matrix/model/paths_check.h"

/* Whether the build's commit is worth a PathsCheck. A project that never had `paths` pays for none. */
gboolean carry_is_possible(Store *store, gint64 project, const BuildRequest *request);

/* Sets `action`. For CARRY_VERDICT, the build has then ended. For CARRY_WAIT, `awaited` is set to a build. */
gboolean carry_try(Store *store, gint64 id, const PathsCheck *check, CarryAction *action, gint64 *awaited,
                   GError **error);

/* Call this when a re-run has ended. If its verdict now stands for its commit, the builds that were carried
 * from that commit get it too. */
void carry_follow_rerun(Transaction *transaction, gint64 id);
