/* The queue of a build's cells that wait to be built. If the other CPU has pools, cells for that CPU go only
 * to those pools. All other cells are built, or cross-built, on this machine and in the pools of this
 * machine's CPU. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/scheduler/placement.h"
#include "matrix/model/cell.h"

typedef struct CellQueue CellQueue;

/* The queue borrows the cells that it is given. */
CellQueue *cell_queue_new(const Config *config);
void cell_queue_free(CellQueue *cell_queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CellQueue, cell_queue_free)

/* Marks a cell that will wait for a card once it is built. Call this before the cell is added. */
void cell_queue_mark_for_card(CellQueue *cell_queue, const Cell *cell);
gboolean cell_queue_is_for_card(const CellQueue *cell_queue, const Cell *cell);
/* While the marked cells are held back, only cell_queue_count and cell_queue_count_held_back count them, and
 * the other cells overtake them. */
void cell_queue_hold_back(CellQueue *cell_queue, gboolean hold_back);

void cell_queue_add(CellQueue *cell_queue, Cell *cell);
/* Puts the cell at the front of the queue. */
void cell_queue_push_front(CellQueue *cell_queue, const Cell *cell);
void cell_queue_clear(CellQueue *cell_queue);

int cell_queue_count(const CellQueue *cell_queue);
int cell_queue_count_held_back(const CellQueue *cell_queue);
int cell_queue_count_local(const CellQueue *cell_queue);
/* The pools that at least one waiting cell may go to. */
PoolSet cell_queue_pools(const CellQueue *cell_queue);

/* The next cell for the pool, or NULL if none waits. If `pool` is NULL, the next cell for this machine, or
 * else any waiting cell. */
Cell *cell_queue_peek(CellQueue *cell_queue, const Pool *pool);
Cell *cell_queue_take(CellQueue *cell_queue, const Pool *pool);

/* After the pool failed to run the cell, puts the cell at the front of the queue. Returns FALSE, and does
 * not, if placement_retry says to give up. */
gboolean cell_queue_retry(CellQueue *cell_queue, const Cell *cell, const Pool *pool, const json_t *answer);
/* The nodes that the cell should avoid, or NULL. */
GStrv cell_queue_avoided_nodes(const CellQueue *cell_queue, const Cell *cell);
