/* The columns of `builds` that serve the recipe's `paths`. See carry_rules.h. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/carry_rules.h"

/* Both return CarryCandidates, newest first, and leave their `sets_status` FALSE. */
/* The latest builds of a full ref before the build `before`, without those of chosen cells. */
GPtrArray *carried_builds_list_candidates(Transaction *transaction, gint64 project, const char *ref,
                                          gint64 before);
GPtrArray *carried_builds_list_candidates_of_commit(Transaction *transaction, gint64 project,
                                                    const char *commit);
/* Whether any of the project's builds has a hash of its paths. */
gboolean carried_builds_has_hash(Transaction *transaction, gint64 project);

/* `hash` may be NULL. Neither changes a build that has its plan. */
void carried_builds_set_hash(Transaction *transaction, gint64 build, const char *hash);
gboolean store_save_paths_hash(Store *store, gint64 build, const char *hash, GError **error);
/* Records what is known of an unfinished build. `reason` says what it waits for. It and `tier` may be NULL.
 */
void carried_builds_set_progress(Transaction *transaction, gint64 build, const char *tier,
                                 const char *reason);
/* Gives the build the state of `source`, and ends it unless it has ended. */
void carried_builds_set_source(Transaction *transaction, gint64 build, const BuildSummary *source,
                               const char *reason);

/* The ids of the builds that carry the verdict of `source`. */
GArray *carried_builds_list(Transaction *transaction, gint64 source);
/* The build whose verdict `build` carries, or else `build` itself. */
gint64 carried_builds_resolve(Transaction *transaction, gint64 build);
/* If the latest verdict of a ref was carried from another ref, returns the build that it is from. Else
 * returns 0. `ref` is a full name. */
gint64 carried_builds_find_from_base(Transaction *transaction, gint64 project, const char *ref);
