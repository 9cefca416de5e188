/* Records that the scheduler has started a build, and then its plan. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/verdict/build.h"

/* Marks the build as running. Cells that an earlier daemon left running are marked as queued.
 *
 * Returns the request to prepare, whose `ref` is the commit if that is known. If the build was planned
 * before, the request has the recipe and the cells of that plan. */
BuildRequest *build_start(Store *store, gint64 id, GError **error);

/* Records the build's source, recipe and Cells, unless it has them already. `ancestry` comes from
 * ancestry_read; without it, the build is not added to the history. A build that was requested by commit
 * joins the history of its branch or tag only if `ref_ancestry`, from reachability_trace_ref, is given. */
gboolean build_save_plan(Store *store, gint64 build, const Source *source, const char *ancestry,
                         const char *ref_ancestry, const char *recipe, const GPtrArray *cells,
                         GError **error);
