/* Stores what became of a build's publish step. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/model/publication.h"

/* NULL if the build has not reached that step. */
Publication *publications_find(Transaction *transaction, gint64 build);
void publications_mark_skipped(Transaction *transaction, gint64 build, const char *reason);
/* Adds the step's job as running, and returns its id. */
gint64 publications_add_job(Transaction *transaction, gint64 build, const Axes *axes);
/* Changes nothing unless the build's job is running. */
void publications_end_job(Transaction *transaction, gint64 build, const Outcome *outcome);
