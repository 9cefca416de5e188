#include "daemon/scheduler/cell_queue.h"

#include "runners/toolchain/platform.h"

/* Cells that have the same placement. */
typedef struct {
    GQueue cells;
    Placement placement;
} CpuQueue;

struct CellQueue {
    CpuQueue native, other_cpu;
    GHashTable *avoided; /* the nodes to avoid, as a GStrv for each Cell */
};

CellQueue *cell_queue_new(const Config *config)
{
    CellQueue *cell_queue = g_new(CellQueue, 1);
    *cell_queue = (CellQueue){
        .native.placement = {config->slots > 0, pools_building_on(config->pools, platform_native()->cpu)},
        .other_cpu.placement = {FALSE, pools_building_on(config->pools, platform_other()->cpu)},
        .avoided = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev),
    };
    return cell_queue;
}

void cell_queue_free(CellQueue *cell_queue)
{
    cell_queue_clear(cell_queue);
    g_hash_table_unref(cell_queue->avoided);
    g_free(cell_queue);
}

static CpuQueue *cpu_queue_of(CellQueue *cell_queue, const char *cpu)
{
    return cell_queue->other_cpu.placement.pools && g_str_equal(cpu, platform_other()->cpu)
               ? &cell_queue->other_cpu
               : &cell_queue->native;
}

void cell_queue_add(CellQueue *cell_queue, Cell *cell)
{
    g_queue_push_tail(&cpu_queue_of(cell_queue, axes_get(cell->axes, AXIS_CPU))->cells, cell);
}

void cell_queue_push_front(CellQueue *cell_queue, const Cell *cell)
{
    g_queue_push_head(&cpu_queue_of(cell_queue, axes_get(cell->axes, AXIS_CPU))->cells, (gpointer)cell);
}

void cell_queue_clear(CellQueue *cell_queue)
{
    g_queue_clear(&cell_queue->native.cells);
    g_queue_clear(&cell_queue->other_cpu.cells);
}

int cell_queue_count(const CellQueue *cell_queue)
{
    return (int)(cell_queue->native.cells.length + cell_queue->other_cpu.cells.length);
}

int cell_queue_count_local(const CellQueue *cell_queue)
{
    return cell_queue->native.placement.local ? (int)cell_queue->native.cells.length : 0;
}

PoolSet cell_queue_pools(const CellQueue *cell_queue)
{
    return (cell_queue->native.cells.length ? cell_queue->native.placement.pools : 0) |
           (cell_queue->other_cpu.cells.length ? cell_queue->other_cpu.placement.pools : 0);
}

static GQueue *queue_for(CellQueue *cell_queue, const Pool *pool)
{
    if (pool)
        return &cpu_queue_of(cell_queue, pool->cpu)->cells;
    return cell_queue->native.cells.length ? &cell_queue->native.cells : &cell_queue->other_cpu.cells;
}

Cell *cell_queue_peek(CellQueue *cell_queue, const Pool *pool)
{
    return g_queue_peek_head(queue_for(cell_queue, pool));
}

Cell *cell_queue_take(CellQueue *cell_queue, const Pool *pool)
{
    return g_queue_pop_head(queue_for(cell_queue, pool));
}

gboolean cell_queue_retry(CellQueue *cell_queue, const Cell *cell, const Pool *pool, const json_t *answer)
{
    CpuQueue *cpu_queue = cpu_queue_of(cell_queue, pool->cpu);
    GStrv avoided = g_strdupv(cell_queue_avoided_nodes(cell_queue, cell));
    gboolean again = placement_retry(&cpu_queue->placement, pool, answer, &avoided);
    g_hash_table_insert(cell_queue->avoided, (gpointer)cell, avoided);
    if (again)
        cell_queue_push_front(cell_queue, cell);
    return again;
}

GStrv cell_queue_avoided_nodes(const CellQueue *cell_queue, const Cell *cell)
{
    return g_hash_table_lookup(cell_queue->avoided, cell);
}
