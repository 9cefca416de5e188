/* What a project's history says about a build and about its causes. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/history/cause_history.h"

typedef struct {
    char *branch;      /* whose history the build is part of, or NULL */
    gint64 bisect;     /* that the build is a probe of, or 0 */
    GPtrArray *causes; /* a CauseHistory for each of the build's causes, in their order */
} BuildHistory;

/* Returns a BuildHistory for each of the Builds, in their order. */
GPtrArray *build_history_list(Store *store, const GPtrArray *builds, GError **error);
