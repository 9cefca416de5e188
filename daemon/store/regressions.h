/* Reads regressions, as the API shows them. They are written when a build finishes. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/json_codec.h"

/* A member that is NULL or 0 does not filter. */
typedef struct {
    gint64 id;
    gint64 project;
    const char *branch;
    const char *state;
    const char *category;
    const char *signature;
    const char *trigger;
    const char *muted;  /* "true" or "false" */
    gint64 since;       /* only those that last opened since then */
    const json_t *axes; /* values that one of its cells must have, by axis */
} RegressionFilter;

/* Returns a list of json_t. */
GPtrArray *store_list_regressions(Store *store, const RegressionFilter *filter, Visibility visibility,
                                  const Page *page, GError **error);
json_t *store_find_regression(Store *store, gint64 id, Visibility visibility, GError **error);
