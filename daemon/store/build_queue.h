/* The database as the queue: a build's way from its order to its verdict. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/verdict/build.h"

/* What was asked for. Any member may be NULL. */
typedef struct {
    char *ref;
    char *commit; /* the one to build on behalf of `ref`, which is then a branch's name or a full ref */
    char *base;   /* the branch to compare it with */
    char *head;   /* the branch that a pull request is from, as the forge tells it */
    char *tier;
    char
        *event; /* "push", "tag", "pull_request" or "schedule", which picks the tier; NULL if someone asked */
    Selector *only;
    GPtrArray *cells; /* the Axes of the very cells to build, in place of the matrix */
    char *recipe;     /* in place of the project's */
    char *recipe_name;
    char *lock; /* in place of the checkout's; "" for none */
    char *subdirectory;
    gboolean working_tree;
    gboolean background; /* it takes only slots that no other build wants */
    gint64 rerun_of;     /* a build, or 0 */
    gboolean from_fork;
    gboolean held; /* it waits for approval */
} BuildRequest;

void build_request_free(BuildRequest *build_request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildRequest, build_request_free)

/* Returns the new build's id, or 0. */
gint64 store_queue_build(Store *store, gint64 project, const BuildRequest *build_request, GError **error);
/* Queues the same commit again, with these Axes or, if the build has none, as it was ordered. */
gint64 store_rerun_build(Store *store, gint64 build, GPtrArray *cells, GError **error);
/* For a build that was planned before, the order names the commit, the recipe and the cells of that plan. */
BuildRequest *store_find_build_request(Store *store, gint64 build, GError **error);

/* Queues a build that was held. Any other is a HEDDLE_ERROR_CONFLICT. `approver` names a token. */
gboolean store_approve_build(Store *store, gint64 build, const char *approver, GError **error);
/* Asks the scheduler to stop it. A finished build is a HEDDLE_ERROR_CONFLICT. */
gboolean store_cancel_build(Store *store, gint64 build, const char *reason, GError **error);

typedef struct {
    gint64 id;
    gint64 project;
    char *cancel_reason; /* NULL unless it is to stop */
    gboolean background;
} PendingBuild;

/* The PendingBuilds that are queued or running, oldest first. */
GPtrArray *store_list_pending(Store *store, GError **error);

/* Marks it running, and the cells that an earlier daemon left running as queued. */
gboolean store_start_build(Store *store, gint64 build, GError **error);
/* Records the tier that its event picked, unless it has one. */
gboolean store_choose_tier(Store *store, gint64 build, const char *tier, GError **error);
/* Records what it is of and its Cells, unless it has them already. With no `ancestry`, which is as
 * ancestry_read gives it, the build is part of no history. One that was ordered by its commit is part of its
 * branch's or tag's only with `ref_ancestry`, as reachability_trace_ref gives it. */
gboolean store_plan_build(Store *store, gint64 build, const Source *source, const char *ancestry,
                          const char *ref_ancestry, const char *recipe, const GPtrArray *cells,
                          GError **error);
/* Counts an attempt, and returns its number, from 1; or 0 on an error. */
int store_start_cell(Store *store, gint64 cell, GError **error);
/* Sets the reason of a cell that is still running; NULL takes it away. */
gboolean store_set_cell_reason(Store *store, gint64 cell, const char *reason, GError **error);
/* `manifest` may be NULL. */
gboolean store_finish_cell(Store *store, gint64 cell, const Outcome *outcome, const json_t *manifest,
                           GError **error);
/* Commits its state, reason, source, causes and regressions together, and may queue a bisect's next build.
 * Cells that have not ended are cancelled with it, or else errors. */
gboolean store_finish_build(Store *store, const Build *build, GError **error);
