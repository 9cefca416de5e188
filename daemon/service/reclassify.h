/* Judges stored failures again. If a signature changes, its note and its regressions move to the new
 * signature. */
#pragma once

#include "daemon/store/store.h"

typedef struct {
    gint64 project; /* or 0 for all */
    gboolean all;   /* also the builds that this version of the triage has classified */
    gint64 after;   /* the last build that has been processed */
    /* What this call did. */
    int builds, changed;
    gboolean done;
} Reclassification;

/* Works for about a second, with one transaction for each build. Call it until `done` is set. */
gboolean reclassify_builds(Store *store, Reclassification *work, GError **error);
