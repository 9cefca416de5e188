/* A daemon's claim on its home. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/store.h"

/* Opens its store. Makes the home if need be, and fails if another daemon has it. If one was killed, this
 * waits for its workers to end, since they still write to logs and workspaces. The claim lasts as long as the
 * process. */
Store *home_lock_open_store(const Config *config, GError **error);
