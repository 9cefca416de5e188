/* The queue of cells that wait for cards. It runs on the main loop. A waiting cell holds no slot and no
 * process. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/scheduler/placement.h"
#include "matrix/gpu/allocate.h"

typedef struct CardQueue CardQueue;

/* `spare_capacity` has an entry for each pool, and comes from backends_spare_capacity. */
CardQueue *card_queue_new(const Config *config, const int *spare_capacity);
/* Every waiter must have left. Runs the main loop until the queue's worker has ended. */
void card_queue_free(CardQueue *queue);

/* An entry of the queue. The owner fills in the members above `granted`, and keeps the entry alive until it
 * leaves. */
typedef struct {
    const GpuRequirements *requirements;
    gint64 build; /* older builds go first */
    gboolean background;
    gboolean benchmark; /* it comes after the tests of all builds */
    /* Called from the main loop after each poll of the cards, until cards are granted. The callback may leave
     * the queue. */
    void (*on_allocation)(const GpuAllocation *allocation, gpointer context);
    gpointer context;
    gboolean native;      /* the cell was built for this machine's CPU */
    PoolMatch pool_match; /* the pools that fit; the queue updates `placement.local` */

    GStrv granted; /* the cards' UUIDs; empty in a pool, where the cluster picks the cards */
    Pool *pool;    /* set while a slot in this pool is granted */
} CardWaiter;

/* Sets `native` and `pool_match` from the requirements, for a cell with these axes. */
void card_waiter_place(CardWaiter *waiter, const Config *config, const Axes *axes);
/* Why the cell gets no card anywhere. `reason` is that of an ALLOCATION_NEVER: it says why this machine's
 * cards do not fit, and is NULL if the cell is for another CPU. The caller frees the result. */
char *card_waiter_explain_never(const CardWaiter *waiter, const char *reason, const Axes *axes);

void card_queue_join(CardQueue *queue, CardWaiter *waiter);
/* Gives back what was granted. The waiter keeps its position in the queue. */
void card_queue_wait_again(CardQueue *queue, CardWaiter *waiter);
void card_queue_leave(CardQueue *queue, CardWaiter *waiter);
