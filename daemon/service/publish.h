/* Records the start and the end of a build's publish step. Both are synced to disk, so that no crash can make
 * the step run twice. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/model/axes.h"
#include "matrix/model/outcome.h"

typedef struct {
    gint64 job;          /* the id of the job to start, or 0 if none is to start */
    char *cancel_reason; /* set if someone has just cancelled the build; the caller frees it */
} PublishStart;

/* For a build whose cells have passed. Decides whether the step runs, and saves the decision. The caller may
 * start the step only with the job that this gives, and a build gets at most one. `axes` are those of the
 * cell whose tools it uses. */
gboolean publish_begin(Store *store, gint64 id, const Axes *axes, gboolean untrusted, PublishStart *start,
                       GError **error);
gboolean publish_finish(Store *store, gint64 build, const Outcome *outcome, GError **error);

/* If the build's publish step is recorded as running, records that its end is unknown. */
void publish_abandon(Transaction *transaction, gint64 build);
/* Makes the outcome say that. */
void publish_mark_unknown(Outcome *outcome);
