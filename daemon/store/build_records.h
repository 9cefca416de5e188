/* BuildRecords: where each build stands in its project's history, from the time that
 * it is planned. A record "has a verdict" once its build has finished with a cell that passed or failed.
 * Every `ref` is a full name. The caller owns the results. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/timeline.h"

void build_records_insert(Transaction *transaction, gint64 project, const BuildRecord *record);
/* `summary` is the id of a ResultSummary, or 0 if there is no verdict. */
void build_records_set_results(Transaction *transaction, gint64 build, gint64 summary, int triage_version);
/* Makes the ref's builds those of bare commits. Returns FALSE if it had none. */
gboolean build_records_clear_ref(Transaction *transaction, gint64 project, const char *ref);

/* NULL if the build is not part of the history. */
BuildRecord *build_records_find(Transaction *transaction, gint64 build);
/* The ref's latest record that is not of a re-run, with a verdict or without. NULL if there is none. */
BuildRecord *build_records_find_latest(Transaction *transaction, gint64 project, const char *ref);

/* These three list only the records that have a verdict. */
GPtrArray *build_records_list_of_commit(Transaction *transaction, gint64 project, const char *commit);
GPtrArray *build_records_list_since(Transaction *transaction, gint64 project, const char *ref, gint64 build);
/* Newest first, without re-runs. */
GPtrArray *build_records_list_latest(Transaction *transaction, gint64 project, const char *ref, int limit);

gboolean build_records_has_verdict_before(Transaction *transaction, gint64 project, const char *ref,
                                          gint64 build);
/* The full ref of the branch or tag that has this name or full name, if it has a verdict. Otherwise NULL. */
char *build_records_find_ref(Transaction *transaction, gint64 project, const char *name);
/* The name of the branch whose history the build is part of, or NULL. Sets `bisect` to the bisect that the
 * build is a probe of, or to 0. */
char *build_records_find_branch(Transaction *transaction, gint64 build, gint64 *bisect);
/* The recipe of the ref's newest build, or NULL. */
char *build_records_find_latest_recipe(Transaction *transaction, gint64 project, const char *ref);
/* The full refs of the branches that have a build with a failure. */
GPtrArray *build_records_list_branches_with_failures(Transaction *transaction, gint64 project);

typedef struct {
    gint64 build; /* 0 for none */
    gint64 project;
    char *recipe;
} FailedBuild;

/* The first build after the id `after` that has a cell which failed or is an error. `project` may be 0 for
 * any. It passes over the builds that `triage_version` has classified, unless that is 0. */
FailedBuild build_records_find_next_failed(Transaction *transaction, gint64 project, gint64 after,
                                           int triage_version);
void build_records_set_triage_version(Transaction *transaction, gint64 build, int triage_version);
