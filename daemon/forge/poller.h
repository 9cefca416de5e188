/* Polls repositories and keeps their schedules, on the default main loop. Git runs in children. */
#pragma once

#include "daemon/scheduler/scheduler.h"

typedef struct Poller Poller;

Poller *poller_new(const Config *config, Store *store, Scheduler *scheduler);
/* Stops its children, and turns the main loop until they are gone. */
void poller_free(Poller *poller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Poller, poller_free)
