/* Polls repositories and runs their schedules, on the default main loop. Git runs in worker processes. */
#pragma once

#include "daemon/scheduler/scheduler.h"

typedef struct Poller Poller;

Poller *poller_new(const Config *config, Store *store, Scheduler *scheduler);
/* Stops the poller's workers, and runs the main loop until they have ended. */
void poller_free(Poller *poller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Poller, poller_free)
