/* The cells that wait for cards, on the main loop. They hold no slot and no process. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/scheduler/placement.h"
#include "matrix/gpu/allocate.h"

typedef struct CardQueue CardQueue;

/* `room` is that of the pools, as backends_spare_capacity gives it. */
CardQueue *card_queue_new(const Config *config, const int *spare_capacity);
/* Every ticket must have left. Turns the main loop until its child is gone. */
void card_queue_free(CardQueue *queue);

/* A place in the queue. Its owner fills in the first members, and keeps it alive until it leaves. */
typedef struct {
    const GpuRequirements *requirements;
    gint64 build; /* older builds go first */
    gboolean background;
    /* Called from the loop after each look at the cards, until they are granted. It may leave the queue. */
    void (*on_allocation)(const GpuAllocation *allocation, gpointer context);
    gpointer context;
    gboolean native;      /* the cell was built for this machine's CPU */
    PoolMatch pool_match; /* the pools', whose `here` the queue keeps up to date */

    GStrv granted; /* empty in a pool, where the cluster picks the cards */
    Pool *pool;    /* while a place there is granted */
} CardWaiter;

void card_queue_join(CardQueue *queue, CardWaiter *waiter);
/* Gives back what was granted, and waits again in the same place. */
void card_queue_wait_again(CardQueue *queue, CardWaiter *waiter);
void card_queue_leave(CardQueue *queue, CardWaiter *waiter);
