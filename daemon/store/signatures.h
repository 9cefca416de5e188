/* Reads signatures, their sightings and their notes. A sighting is one build's occurrence of a signature. The
 * results are JSON as the API shows it, and lists are of json_t. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/json_codec.h"

/* A member that is NULL or 0 does not filter. */
typedef struct {
    gint64 project;
    const char *signature;
    const char *category;
    gint64 since;
    GStrv terms; /* each of 3 characters or more, and all in the failure's text, file or test */
} SightingFilter;

GPtrArray *store_list_sightings(Store *store, const SightingFilter *filter, Visibility visibility,
                                const Page *page, GError **error);
/* Lists the signatures that were a cause. Only the filter's project and category are used. */
GPtrArray *store_list_signatures(Store *store, const SightingFilter *filter, Visibility visibility,
                                 const Page *page, GError **error);
/* Includes the signature's regressions and latest sightings. If a newer triage has replaced the signature,
 * this returns the replacement. `project` may be 0. */
json_t *store_find_signature(Store *store, const char *signature, gint64 project, Visibility visibility,
                             GError **error);

/* The project's note on the signature, or JSON's null if there is none. */
json_t *store_find_note(Store *store, gint64 project, const char *signature, GError **error);
/* Sets "note", "issue" and "muted_until" (in milliseconds), each only if `changes` has it. Returns the
 * note. */
json_t *store_annotate_signature(Store *store, gint64 project, const char *signature, const json_t *changes,
                                 GError **error);
