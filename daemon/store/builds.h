/* Reads builds. A build that is not visible to the caller is reported as not found. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/build_summary.h"

/* These three fail the transaction and return NULL if there is no such build. The Build has no cells. */
Build *builds_find(Transaction *transaction, gint64 id);
BuildSummary *builds_find_summary(Transaction *transaction, gint64 id);
/* The text that the build's cells were planned from. NULL if it has not been planned. */
char *builds_find_recipe(Transaction *transaction, gint64 id);
/* Gives a Build from builds_find its cells, their counts and its publication. */
void builds_load_cells(Transaction *transaction, Build *build);

/* BuildSummaries, newest first. */
GPtrArray *builds_list_of_commit(Transaction *transaction, gint64 project, const char *commit);
/* BuildSummaries. `ref` is spelt as in their requests. */
GPtrArray *builds_list_unfinished_of_ref(Transaction *transaction, gint64 project, const char *ref);
/* The lowest id among the builds that have finished since `time`. Returns 0 if there are too many such builds
 * for the id to narrow a search. */
gint64 builds_first_since(Transaction *transaction, gint64 time);

/* Includes the build's cells. */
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

void builds_save_causes(Transaction *transaction, gint64 id, const GPtrArray *causes);
