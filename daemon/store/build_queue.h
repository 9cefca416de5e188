/* The build queue, which is the database. These functions record a build's progress from its request to its
 * verdict. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/verdict/build.h"

/* Returns the new build's id. The build is queued, unless its request needs approval. */
gint64 build_queue_add(Transaction *transaction, gint64 project, const BuildRequest *request);
/* How many builds are queued or running. */
gint64 build_queue_length(Transaction *transaction);
/* One of the project's builds that is queued or running, or 0. */
gint64 build_queue_find_of_project(Transaction *transaction, gint64 project);
/* The gint64 ids of the cells, and of the projects, of all builds that are queued or running. */
GArray *build_queue_list_cells(Transaction *transaction);
GArray *build_queue_list_projects(Transaction *transaction);

typedef struct {
    gint64 id;
    gint64 project;
    char *cancel_reason; /* NULL unless it is to stop */
    gboolean background;
} PendingBuild;

/* The PendingBuilds that are queued or running, oldest first. */
GPtrArray *store_list_pending(Store *store, GError **error);

/* Queues a build that awaited approval. `approver` is a token's name. */
void build_queue_mark_approved(Transaction *transaction, gint64 build, const char *approver);
/* Leaves the build for the scheduler to stop. */
void build_queue_mark_cancelling(Transaction *transaction, gint64 build, const char *reason);
/* Ends the build at once. */
void build_queue_mark_cancelled(Transaction *transaction, gint64 build, const char *reason);
void build_queue_mark_running(Transaction *transaction, gint64 build);
/* Returns FALSE, and changes nothing, if the build has been planned before. */
gboolean build_queue_mark_planned(Transaction *transaction, gint64 build, const Source *source,
                                  const char *recipe);
/* Saves the build's state, reason and source, and these Causes. */
void build_queue_mark_finished(Transaction *transaction, const Build *build, const GPtrArray *causes);

/* Records the tier that the build's event picked, unless the build has a tier already. */
gboolean store_choose_tier(Store *store, gint64 build, const char *tier, GError **error);
