/* The build queue, which is the database. These functions record a build's progress from its request to its
 * verdict. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/model/build_request.h"
#include "matrix/verdict/build.h"

/* Returns the new build's id, or 0. */
gint64 store_queue_build(Store *store, gint64 project, const BuildRequest *build_request, GError **error);
/* Queues the same commit again, with the cells whose Axes are in `cells`. If the build has no cells, it is
 * queued as it was first requested. */
gint64 store_rerun_build(Store *store, gint64 build, GPtrArray *cells, GError **error);
/* If the build was planned before, the request names the commit, the recipe and the cells of that plan. */
BuildRequest *store_find_build_request(Store *store, gint64 build, GError **error);

/* Queues a build that awaits approval. Any other build gives a HEDDLE_ERROR_CONFLICT. `approver` is a token's
 * name. */
gboolean store_approve_build(Store *store, gint64 build, const char *approver, GError **error);
/* Asks the scheduler to stop the build. A finished build gives a HEDDLE_ERROR_CONFLICT. */
gboolean store_cancel_build(Store *store, gint64 build, const char *reason, GError **error);

typedef struct {
    gint64 id;
    gint64 project;
    char *cancel_reason; /* NULL unless it is to stop */
    gboolean background;
} PendingBuild;

/* The PendingBuilds that are queued or running, oldest first. */
GPtrArray *store_list_pending(Store *store, GError **error);

/* Marks the build as running. Cells that an earlier daemon left running are marked as queued. */
gboolean store_start_build(Store *store, gint64 build, GError **error);
/* Records the tier that the build's event picked, unless the build has a tier already. */
gboolean store_choose_tier(Store *store, gint64 build, const char *tier, GError **error);
/* Records the build's source, recipe and Cells, unless it has them already. `ancestry` comes from
 * ancestry_read; without it, the build is not added to the history. A build that was requested by commit
 * joins the history of its branch or tag only if `ref_ancestry`, from reachability_trace_ref, is given. */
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
/* Commits the build's state, reason, source, causes and regressions together, and may queue a bisect's next
 * build. Cells that have not ended become cancelled if the build was cancelled, and errors otherwise. */
gboolean store_finish_build(Store *store, const Build *build, GError **error);

gint64 build_queue_add(Transaction *transaction, gint64 project, const BuildRequest *request);
gboolean build_queue_is_full(Transaction *transaction);
/* Returns FALSE if the build has finished already. */
gboolean build_queue_cancel(Transaction *transaction, gint64 build, const char *reason);
