/* Locks the home, so that only one daemon runs in it. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/store.h"

/* Makes the home if needed, locks it and opens its store. Fails if another daemon holds the lock. If the last
 * daemon was killed, this waits for its workers to end, since they still write to logs and workspaces. The
 * lock is held until the process ends. */
Store *home_lock_open_store(const Config *config, GError **error);
