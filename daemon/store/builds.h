/* Reads builds. A build that is not visible to the caller is reported as not found. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/verdict/build.h"

/* Includes the build's cells. For an unfinished build, the causes are those of the cells so far. */
Build *store_find_build(Store *store, gint64 id, Visibility visibility, GError **error);

/* A member that is NULL or 0 does not filter. */
typedef struct {
    gint64 project;
    const char *state;
    const char *ref;    /* as it was asked for, in full, or the name of the branch or tag */
    const char *commit; /* a hash, or the start of one */
    const char *branch; /* only builds in this branch's history */
    const char *purpose;
    gboolean unfinished;
} BuildFilter;

extern const char *const PURPOSE_NAMES[];

/* The builds come without their cells. */
GPtrArray *store_list_builds(Store *store, const BuildFilter *filter, Visibility visibility, const Page *page,
                             GError **error);

/* `builds` is a list of json_t. Adds to each what the project's history knows about the build and its
 * causes. */
gboolean store_describe_builds(Store *store, const GPtrArray *builds, GError **error);
