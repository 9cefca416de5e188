/* Makes a consistent copy of a store, while a daemon may be using it. */
#pragma once

#include "daemon/store/store.h"

/* Fills the empty folder with the database, the logs that are not in it yet and, if asked, the artifacts. */
gboolean store_backup(Store *store, const char *folder, gboolean with_artifacts, GError **error);
