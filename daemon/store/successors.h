/* The table `successors`: each signature that `reclassify` replaced, and its replacement. A row is "settled"
 * once the old signature's notes and regressions have been dealt with. The caller owns the results. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/verdict/reclassify_cell.h"

/* Saves the row as unsettled, in place of any earlier row of the old signature. */
void successors_save(Transaction *transaction, gint64 project, const SignatureRename *rename);
void successors_settle(Transaction *transaction, gint64 project);

/* The gint64 ids of the projects that have unsettled rows. `project` limits the list to one, unless it is 0.
 */
GArray *successors_list_unsettled_projects(Transaction *transaction, gint64 project);
/* The unsettled SignatureRenames whose old signature is no longer a cause in any build, newest first. */
GPtrArray *successors_list_unused(Transaction *transaction, gint64 project);
