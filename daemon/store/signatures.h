/* Reads how often and where each signature has been seen. */
#pragma once

#include "daemon/store/notes.h"
#include "matrix/model/failure.h"

/* The id, category, text and hint are those of the signature's latest sighting. */
typedef struct {
    gint64 id;
    char *signature;
    Category category;
    char *text;
    char *hint; /* or NULL */
    gint64 builds;
    GStrv projects;
    gint64 first_seen, last_seen;
    GPtrArray *notes; /* Note */
} SignatureSummary;

void signature_summary_free(SignatureSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SignatureSummary, signature_summary_free)

/* Returns a SignatureSummary for each signature that was a cause. `project` may be 0, and `category` NULL. */
GPtrArray *store_list_signatures(Store *store, gint64 project, const char *category, Visibility visibility,
                                 const Page *page, GError **error);
/* If a newer triage has replaced the signature, this returns the replacement. `project` may be 0. */
SignatureSummary *store_find_signature(Store *store, const char *signature, gint64 project,
                                       Visibility visibility, GError **error);

/* Returns FALSE if the project has never seen the signature. */
gboolean signatures_find_category(Transaction *transaction, gint64 project, const char *signature,
                                  Category *category);
