/* The API's JSON for builds. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/verdict/build.h"

/* Returns a json_t for each Build. It has what build_to_json gives, the build's request, and what the
 * project's history knows about the build. */
GPtrArray *builds_to_api_json(Store *store, const GPtrArray *builds, GError **error);
