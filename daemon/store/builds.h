/* Reads builds. What is out of sight is not found. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/verdict/build.h"

/* With its cells. Until it has finished, its causes are those of the cells so far. */
Build *store_find_build(Store *store, gint64 id, Visibility visibility, GError **error);

/* NULL or 0 leaves a member out. */
typedef struct {
    gint64 project;
    const char *state;
    const char *ref;    /* as it was asked for, in full, or the name of the branch or tag */
    const char *commit; /* or the start of one */
    const char *branch; /* whose history it is part of */
    const char *purpose;
    gboolean unfinished;
} BuildFilter;

extern const char *const PURPOSE_NAMES[];

/* Without their cells. */
GPtrArray *store_list_builds(Store *store, const BuildFilter *filter, Visibility visibility, const Page *page,
                             GError **error);

/* Adds to the JSON of each of these builds what its project's history says of it and of its causes. */
gboolean store_describe_builds(Store *store, const GPtrArray *builds, GError **error);
