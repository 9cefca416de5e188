/* A sighting is one signature in one finished build. These functions serve the history; signatures.h has the
 * lists that the API shows. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/cause_history.h"
#include "matrix/model/cell.h"

/* `cell` is the first of the build's `cells` with the failure's signature. */
void sightings_add(Transaction *transaction, gint64 project, const Cell *cell, const Failure *failure,
                   gboolean is_cause, int cells);
void sightings_delete_of_build(Transaction *transaction, gint64 build);
/* Records whether the signature is new, compared with the build's base. */
void sightings_set_new(Transaction *transaction, gint64 build, const char *signature, gboolean is_new);

/* Returns a Failure for each of these signatures: the causes of the branch's builds with ids from
 * `first_build` to `last_build`, the signatures of its open regressions, and `signature`, which may be NULL,
 * if that has a regression there. Each Failure has only the signature, step and test of its latest sighting
 * on the branch. */
GPtrArray *sightings_list_causes(Transaction *transaction, gint64 project, const char *branch,
                                 const char *signature, gint64 first_build, gint64 last_build);

/* Fills `facts`, which the caller clears. The build need not have finished. */
void sightings_read_cause_facts(Transaction *transaction, gint64 build, const char *signature,
                                CauseFacts *facts);
