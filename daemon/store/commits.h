/* The commits that a project's builds have seen, with their parents. */
#pragma once

#include "daemon/store/transaction.h"

/* The parents are separated by spaces. */

/* Returns FALSE if the commit was known already. */
gboolean commits_insert(Transaction *transaction, gint64 project, const char *commit, const char *parents);
/* Records that a build of the commit carried the verdict of the commit `same_as`. */
void commits_set_same_as(Transaction *transaction, gint64 project, const char *commit, const char *same_as);
/* NULL if the commit is not known. Sets `same_as` if the commit has one. The caller frees both. */
char *commits_find_parents(Transaction *transaction, gint64 project, const char *commit, char **same_as);
