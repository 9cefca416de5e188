/* Deletes a project in two stages, since its history can be too large for one transaction. */
#pragma once

#include "daemon/store/transaction.h"

/* Hides the project from every reader, frees its name, and deletes its secrets, tokens and settings. */
void project_deletion_begin(Transaction *transaction, gint64 project);
/* Deletes a few more rows of such a project, and at last the project. Returns FALSE if none was left. */
gboolean project_deletion_continue(Transaction *transaction);
