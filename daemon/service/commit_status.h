/* Decides which of a commit's builds sets the commit's status. */
#pragma once

#include "daemon/store/transaction.h"

/* Whether a re-run of chosen cells sets its commit's status, as a whole build does. */
gboolean rerun_sets_status(Transaction *transaction, gint64 build);
