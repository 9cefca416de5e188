/* Lists and searches sightings. A sighting is one build's occurrence of a signature. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/failure.h"

typedef struct {
    gint64 id;
    char *project;
    gint64 build;
    char *ref, *commit; /* of the build; either may be NULL */
    Failure *failure;   /* as in `cell`, without its step and tolerance */
    gint64 cell;        /* the first cell that had the failure */
    gint64 cells;       /* how many cells had it */
    gboolean is_cause;
    gint64 seen_at;
} Sighting;

/* A member that is NULL or 0 does not filter. */
typedef struct {
    gint64 project;
    const char *signature;
    const char *category;
    gint64 since;
    GStrv terms; /* each of 3 characters or more, and all in the failure's text, file or test */
} SightingFilter;

/* Returns a list of Sighting. */
GPtrArray *store_list_sightings(Store *store, const SightingFilter *filter, Visibility visibility,
                                const Page *page, GError **error);
