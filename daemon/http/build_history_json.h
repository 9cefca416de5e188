/* What a project's history says about a build, as members of the build's JSON. */
#pragma once

#include "daemon/store/store.h"

/* Adds `branch` and `bisect` to each of the `documents`, and `new`, `since`, `regression` and `muted` to each
 * of their causes. `documents` are the JSON of the `builds`, in the same order. */
gboolean build_history_add_to_json(Store *store, const GPtrArray *builds, const GPtrArray *documents,
                                   GError **error);
