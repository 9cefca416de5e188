/* The state that the scheduler shares with each active build. */
#pragma once

#include "daemon/scheduler/card_queue.h"
#include "daemon/scheduler/janitor.h"
#include "daemon/scheduler/recorder.h"
#include "daemon/scheduler/scheduler_settings.h"
#include "runners/backend/registry/backends.h"

typedef struct {
    SchedulerSettings settings;
    GSource *wakeup; /* runs the scheduler when it is ready */
    Janitor *janitor;
    Recorder *recorder;
    char *work; /* the folder for seeds and workspaces */
    Backends *backends;
    CardQueue *cards;
} SchedulerContext;

/* Makes the scheduler look at the queue and its builds again. Any thread may call it. */
void scheduler_context_wake(const SchedulerContext *shared);
/* Fails if the disk has too little room for a job. An interactive run does not wait for disk space, because
 * an error helps its user more. */
gboolean scheduler_context_has_disk(const SchedulerContext *shared, GError **error);
