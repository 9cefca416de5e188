/* Reads builds. A build that is not visible to the caller is reported as not found. */
#pragma once

#include "daemon/store/transaction.h"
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

/* The lowest id among the builds that have finished since `time`. Returns 0 if there are too many such builds
 * for the id to narrow a search. */
gint64 builds_first_since(Transaction *transaction, gint64 time);

/* Adds to the JSON of each of these builds what it was asked to do. */
gboolean store_describe_builds(Store *store, const GPtrArray *builds, GError **error);

void builds_save_causes(Transaction *transaction, gint64 id, const GPtrArray *causes);
