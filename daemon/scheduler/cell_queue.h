/* A build's cells that wait to be built. Those of a CPU that has pools, and is not this machine's, go to
 * these pools alone. The rest are built, or cross-built, here and in the pools of this machine's CPU. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/scheduler/placement.h"
#include "matrix/model/cell.h"

typedef struct CellQueue CellQueue;

/* It borrows the cells that it is given. */
CellQueue *cell_queue_new(const Config *config);
void cell_queue_free(CellQueue *cell_queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CellQueue, cell_queue_free)

void cell_queue_add(CellQueue *cell_queue, Cell *cell);
/* Puts it first in line. */
void cell_queue_push_front(CellQueue *cell_queue, const Cell *cell);
void cell_queue_clear(CellQueue *cell_queue);

int cell_queue_count(const CellQueue *cell_queue);
int cell_queue_count_local(const CellQueue *cell_queue);
/* Those that some cell may go to. */
PoolSet cell_queue_pools(const CellQueue *cell_queue);

/* The next for that pool. With `pool` NULL, the next for this machine, or if there is none, any. NULL if none
 * waits. */
Cell *cell_queue_peek(CellQueue *cell_queue, const Pool *pool);
Cell *cell_queue_take(CellQueue *cell_queue, const Pool *pool);

/* Puts a cell that the pool has let down first in line, unless placement_retry says not to. */
gboolean cell_queue_retry(CellQueue *cell_queue, const Cell *cell, const Pool *pool, const json_t *answer);
/* The nodes that the cell should keep off, or NULL. */
GStrv cell_queue_avoided_nodes(const CellQueue *cell_queue, const Cell *cell);
