/* The runs of a build's fetch step, each with the cells that wait for it. See fetch_scope.h. */
#pragma once

#include "matrix/model/cell.h"

typedef struct {
    char *seed;   /* where it runs, and what its cells start from */
    GQueue cells; /* Cell, borrowed; those that still wait for it */
    /* The cell whose toolchain it uses. If possible that has a toolkit, and is for this machine's CPU. */
    const Cell *toolchain_cell;
} Fetch;

typedef struct FetchQueue FetchQueue;

FetchQueue *fetch_queue_new(void);
void fetch_queue_free(FetchQueue *fetch_queue);

/* Takes the Cells out of `cells`, and keeps their order. `keys` comes from fetch_scope_keys. A build's only
 * fetch runs in `seed` itself, and several get folders beside it. */
void fetch_queue_fill(FetchQueue *fetch_queue, GQueue *cells, const json_t *keys, const char *seed);
/* Afterwards no fetch waits to start, and no cell waits for a fetch. */
void fetch_queue_clear(FetchQueue *fetch_queue);

/* How many fetches have not started. */
int fetch_queue_count(const FetchQueue *fetch_queue);
/* The next fetch to start, or NULL. The queue still owns it. */
Fetch *fetch_queue_take(FetchQueue *fetch_queue);
/* The fetch that the cell was given to, or NULL. */
const Fetch *fetch_queue_find(const FetchQueue *fetch_queue, const Cell *cell);
