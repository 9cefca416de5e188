/* Bisects and their probes. The caller owns the results. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/model/bisect.h"

/* Inserts it without probes, and sets its id. */
void bisects_insert(Transaction *transaction, Bisect *bisect);
/* Saves its state, summary, range and end time. */
void bisects_save_progress(Transaction *transaction, const Bisect *bisect);
/* Clears `background` on the bisect and on its queued build. */
void bisects_set_foreground(Transaction *transaction, gint64 id);
void bisects_rename_signature(Transaction *transaction, gint64 project, const char *from, const char *to);
void bisects_change_regression(Transaction *transaction, gint64 from, gint64 to);
void bisects_insert_probe(Transaction *transaction, gint64 bisect, gint64 build, int candidate);
void bisects_mark_probe(Transaction *transaction, gint64 build, BisectMark mark);

/* The bisect that the build is a probe of, or NULL. */
Bisect *bisects_find_of_probe(Transaction *transaction, gint64 build);
/* The id of the regression's running bisect over commits, or 0. */
gint64 bisects_find_running(Transaction *transaction, gint64 regression);
/* Whether the project has a running bisect over commits. */
gboolean bisects_has_running(Transaction *transaction, gint64 project);
/* The gint64 ids of the failed cells that running bisects build again, over all projects. */
GArray *bisects_list_running_cells(Transaction *transaction);
/* The project's setting `auto_bisect`. */
gboolean bisects_are_automatic(Transaction *transaction, gint64 project);

/* A member that is NULL or 0 does not filter. */
typedef struct {
    gint64 project;
    gint64 regression;
    const char *state;
} BisectFilter;

/* Returns a list of Bisects. */
GPtrArray *store_list_bisects(Store *store, const BisectFilter *filter, Visibility visibility,
                              const Page *page, GError **error);
Bisect *store_find_bisect(Store *store, gint64 id, Visibility visibility, GError **error);
