/* The state that the scheduler shares with each active build. */
#pragma once

#include "daemon/scheduler/card_queue.h"
#include "daemon/scheduler/scheduler.h"
#include "runners/backend/registry/backends.h"

typedef struct {
    SchedulerSettings settings;
    Scheduler *scheduler;
    char *work; /* the folder for seeds and workspaces */
    Backends *backends;
    CardQueue *cards;
} SchedulerContext;
