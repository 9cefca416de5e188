#include "daemon/scheduler/cell_queue.h"

#include "runners/toolchain/platform.h"

/* Cells that have the same placement. */
typedef struct {
    GQueue cells;
    Placement placement;
    int for_card; /* how many of the cells are marked */
} CpuQueue;

struct CellQueue {
    CpuQueue native, other_cpu;
    GHashTable *avoided;  /* the nodes to avoid, as a GStrv for each Cell */
    GHashTable *for_card; /* the marked Cells */
    gboolean holds_back;
};

CellQueue *cell_queue_new(const Config *config)
{
    CellQueue *cell_queue = g_new(CellQueue, 1);
    *cell_queue = (CellQueue){
        .native.placement = {config->slots > 0, pools_building_on(config->pools, platform_native()->cpu)},
        .other_cpu.placement = {FALSE, pools_building_on(config->pools, platform_other()->cpu)},
        .avoided = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev),
        .for_card = g_hash_table_new(NULL, NULL),
    };
    return cell_queue;
}

void cell_queue_free(CellQueue *cell_queue)
{
    cell_queue_clear(cell_queue);
    g_hash_table_unref(cell_queue->avoided);
    g_hash_table_unref(cell_queue->for_card);
    g_free(cell_queue);
}

static CpuQueue *cpu_queue_of(CellQueue *cell_queue, const char *cpu)
{
    return cell_queue->other_cpu.placement.pools && g_str_equal(cpu, platform_other()->cpu)
               ? &cell_queue->other_cpu
               : &cell_queue->native;
}

void cell_queue_mark_for_card(CellQueue *cell_queue, const Cell *cell)
{
    g_hash_table_add(cell_queue->for_card, (gpointer)cell);
}

gboolean cell_queue_is_for_card(const CellQueue *cell_queue, const Cell *cell)
{
    return g_hash_table_contains(cell_queue->for_card, cell);
}

void cell_queue_hold_back(CellQueue *cell_queue, gboolean hold_back)
{
    cell_queue->holds_back = hold_back;
}

static void insert(CellQueue *cell_queue, const Cell *cell, int position)
{
    CpuQueue *cpu_queue = cpu_queue_of(cell_queue, axes_get(cell->axes, AXIS_CPU));
    g_queue_push_nth(&cpu_queue->cells, (gpointer)cell, position);
    cpu_queue->for_card += cell_queue_is_for_card(cell_queue, cell);
}

void cell_queue_add(CellQueue *cell_queue, Cell *cell)
{
    insert(cell_queue, cell, -1);
}

void cell_queue_push_front(CellQueue *cell_queue, const Cell *cell)
{
    insert(cell_queue, cell, 0);
}

void cell_queue_clear(CellQueue *cell_queue)
{
    g_queue_clear(&cell_queue->native.cells);
    g_queue_clear(&cell_queue->other_cpu.cells);
    cell_queue->native.for_card = cell_queue->other_cpu.for_card = 0;
}

int cell_queue_count(const CellQueue *cell_queue)
{
    return (int)(cell_queue->native.cells.length + cell_queue->other_cpu.cells.length);
}

int cell_queue_count_held_back(const CellQueue *cell_queue)
{
    return cell_queue->holds_back ? cell_queue->native.for_card + cell_queue->other_cpu.for_card : 0;
}

static int count_ready(const CellQueue *cell_queue, const CpuQueue *cpu_queue)
{
    return (int)cpu_queue->cells.length - (cell_queue->holds_back ? cpu_queue->for_card : 0);
}

int cell_queue_count_local(const CellQueue *cell_queue)
{
    return cell_queue->native.placement.local ? count_ready(cell_queue, &cell_queue->native) : 0;
}

PoolSet cell_queue_pools(const CellQueue *cell_queue)
{
    return (count_ready(cell_queue, &cell_queue->native) ? cell_queue->native.placement.pools : 0) |
           (count_ready(cell_queue, &cell_queue->other_cpu) ? cell_queue->other_cpu.placement.pools : 0);
}

static CpuQueue *queue_for(CellQueue *cell_queue, const Pool *pool)
{
    if (pool)
        return cpu_queue_of(cell_queue, pool->cpu);
    return count_ready(cell_queue, &cell_queue->native) ? &cell_queue->native : &cell_queue->other_cpu;
}

Cell *cell_queue_peek(CellQueue *cell_queue, const Pool *pool)
{
    for (const GList *link = queue_for(cell_queue, pool)->cells.head; link; link = link->next)
        if (!cell_queue->holds_back || !cell_queue_is_for_card(cell_queue, link->data))
            return link->data;
    return NULL;
}

Cell *cell_queue_take(CellQueue *cell_queue, const Pool *pool)
{
    Cell *cell = cell_queue_peek(cell_queue, pool);
    CpuQueue *cpu_queue = queue_for(cell_queue, pool);
    g_queue_remove(&cpu_queue->cells, cell);
    cpu_queue->for_card -= cell_queue_is_for_card(cell_queue, cell);
    return cell;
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
