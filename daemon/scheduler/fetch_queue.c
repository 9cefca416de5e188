#include "daemon/scheduler/fetch_queue.h"

#include "matrix/model/each.h"
#include "runners/toolchain/platform.h"

struct FetchQueue {
    GPtrArray *fetches;
    guint started;
    GHashTable *by_cell;
};

static void fetch_free(Fetch *fetch)
{
    g_free(fetch->seed);
    g_queue_clear(&fetch->cells);
    g_free(fetch);
}

FetchQueue *fetch_queue_new(void)
{
    FetchQueue *fetch_queue = g_new0(FetchQueue, 1);
    fetch_queue->fetches = g_ptr_array_new_with_free_func((GDestroyNotify)fetch_free);
    fetch_queue->by_cell = g_hash_table_new(NULL, NULL);
    return fetch_queue;
}

void fetch_queue_free(FetchQueue *fetch_queue)
{
    g_ptr_array_unref(fetch_queue->fetches);
    g_hash_table_unref(fetch_queue->by_cell);
    g_free(fetch_queue);
}

static int rank(const Cell *cell)
{
    return 2 * axes_use_cuda(cell->axes) +
           g_str_equal(axes_get(cell->axes, AXIS_CPU), platform_native()->cpu);
}

/* The cells come in the order of how long they took before, so the id decides among equals. */
static gboolean is_better_toolchain(const Cell *cell, const Cell *best)
{
    return !best || rank(cell) > rank(best) || (rank(cell) == rank(best) && cell->id < best->id);
}

void fetch_queue_fill(FetchQueue *fetch_queue, GQueue *cells, const json_t *keys, const char *seed)
{
    GPtrArray *fetches = fetch_queue->fetches;
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (Cell *cell; (cell = g_queue_pop_head(cells));) {
        g_autofree char *name = axes_key(cell->axes);
        const char *key = peek_text(keys, name);
        Fetch *fetch = key ? g_hash_table_lookup(by_key, key) : NULL;
        if (!fetch)
            g_ptr_array_add(fetches, fetch = g_new0(Fetch, 1));
        if (key)
            g_hash_table_insert(by_key, (gpointer)key, fetch);
        if (is_better_toolchain(cell, fetch->toolchain_cell))
            fetch->toolchain_cell = cell;
        g_queue_push_tail(&fetch->cells, cell);
        g_hash_table_insert(fetch_queue->by_cell, cell, fetch);
    }
    for (guint i = 0; i < fetches->len; i++)
        ((Fetch *)fetches->pdata[i])->seed =
            fetches->len == 1 ? g_strdup(seed) : g_strdup_printf("%s-%u", seed, i + 1);
}

void fetch_queue_clear(FetchQueue *fetch_queue)
{
    fetch_queue->started = fetch_queue->fetches->len;
    EACH (Fetch, fetch, fetch_queue->fetches)
        g_queue_clear(&fetch->cells);
}

int fetch_queue_count(const FetchQueue *fetch_queue)
{
    return (int)(fetch_queue->fetches->len - fetch_queue->started);
}

Fetch *fetch_queue_take(FetchQueue *fetch_queue)
{
    return fetch_queue_count(fetch_queue) ? fetch_queue->fetches->pdata[fetch_queue->started++] : NULL;
}

const Fetch *fetch_queue_find(const FetchQueue *fetch_queue, const Cell *cell)
{
    return g_hash_table_lookup(fetch_queue->by_cell, cell);
}
