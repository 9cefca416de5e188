/* The commits that a project's builds have seen, with their parents. */
#pragma once

#include "daemon/store/transaction.h"

/* In both functions, the parents are separated by spaces. */

/* Returns FALSE if the commit was known already. */
gboolean commits_insert(Transaction *transaction, gint64 project, const char *commit, const char *parents);
/* NULL if the commit is not known. The caller frees the result. */
char *commits_find_parents(Transaction *transaction, gint64 project, const char *commit);
