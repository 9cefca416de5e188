/* What is known of signatures: where they were seen, and what people have said of them. What these return is
 * as the API shows it, and lists are of json_t. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/json_codec.h"

/* NULL or 0 leaves a member out. */
typedef struct {
    gint64 project;
    const char *signature;
    const char *category;
    gint64 since;
    GStrv terms; /* each of 3 characters or more, and all in the failure's text, file or test */
} SightingFilter;

GPtrArray *store_list_sightings(Store *store, const SightingFilter *filter, Visibility visibility,
                                const Page *page, GError **error);
/* Those that were a cause. Only the filter's project and category count. */
GPtrArray *store_list_signatures(Store *store, const SightingFilter *filter, Visibility visibility,
                                 const Page *page, GError **error);
/* With its regressions and its latest sightings. One that a newer triage has replaced leads to its successor.
 * `project` may be 0. */
json_t *store_find_signature(Store *store, const char *signature, gint64 project, Visibility visibility,
                             GError **error);

/* What the project has said of the signature, or JSON's null if nothing. */
json_t *store_find_note(Store *store, gint64 project, const char *signature, GError **error);
/* Sets those of "note", "issue" and "muted_until", in milliseconds, that `changes` has. Returns the note. */
json_t *store_annotate_signature(Store *store, gint64 project, const char *signature, const json_t *changes,
                                 GError **error);
