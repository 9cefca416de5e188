/* What the owner of a scheduler gives it, and the changes that the scheduler reports back. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/store.h"

typedef enum {
    CHANGE_BUILD_STARTED,
    CHANGE_BUILD_PLANNED,
    CHANGE_CELL_STARTED,
    CHANGE_CELL_FINISHED,
    CHANGE_BUILD_FINISHED,
    CHANGE_PAUSED,  /* the database or the disk failed; builds are requeued and tried again later */
    CHANGE_RESUMED, /* the disk has room again */
    CHANGE_DRAINED, /* see scheduler_drain */
} SchedulerChangeKind;

/* A change is reported after it is committed. */
typedef struct {
    SchedulerChangeKind kind;
    gint64 build;
    gint64 cell;         /* or 0 */
    const GError *error; /* why it paused, or why a finished build could not be prepared; else NULL */
} SchedulerChange;

typedef struct {
    const Config *config;
    Store *store;
    /* Set for a user at a terminal. The user's keys and paths may be used, a recipe's limits are not capped,
     * and logs stay plain files. */
    gboolean interactive;
    gboolean no_gpu;
    const char *base; /* for a user at a terminal, the commit that benchmarks are measured against, or NULL */
    void (*on_change)(const SchedulerChange *change, gpointer context);
    gpointer context;
} SchedulerSettings;
