/* Finds the failures in a pasted log, with the triage rules of the project that the log is from. */
#pragma once

#include "daemon/store/store.h"

/* Returns the log's Failures. If `project` is 0, this looks for the log's project among those that are
 * visible, and sets `recognised` to its name or to NULL. The caller frees both. */
GPtrArray *explain_log(Store *store, const GString *log, gint64 project, Visibility visibility,
                       char **recognised, GError **error);
