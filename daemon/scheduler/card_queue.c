#include "daemon/scheduler/card_queue.h"

#include "matrix/model/each.h"
#include "runners/gpu/card_query.h"
#include "runners/system/worker.h"
#include "runners/toolchain/platform.h"

/* Nothing tells us when another program releases a card, so the cards are polled. */
#define POLL_EVERY_MS 1000

struct CardQueue {
    const Config *config;
    const int *spare_capacity;
    GPtrArray *waiters; /* CardWaiter, in the order in which they are served */
    Worker *query;      /* while it runs */
    gboolean outdated;  /* something has changed since the query started */
    guint timer;
};

static void poll_cards(CardQueue *queue);

static gboolean has_waiting(const CardQueue *queue)
{
    EACH (const CardWaiter, waiter, queue->waiters)
        if (!waiter->granted)
            return TRUE;
    return FALSE;
}

static gboolean on_timer(gpointer context)
{
    CardQueue *queue = context;
    queue->timer = 0;
    poll_cards(queue);
    return G_SOURCE_REMOVE;
}

static void poll_cards_later(CardQueue *queue)
{
    if (!queue->timer)
        queue->timer = g_timeout_add(POLL_EVERY_MS, on_timer, queue);
}

/* Returns the cards that our own jobs have. They count as leased from the moment that they are granted. */
static GHashTable *find_granted(const CardQueue *queue, const GpuInventory *gpu_inventory)
{
    GHashTable *granted = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const CardWaiter, waiter, queue->waiters) {
        for (GStrv uuid = waiter->granted; uuid && *uuid; uuid++) {
            Card *card = gpu_inventory_find(gpu_inventory, *uuid);
            if (!card)
                continue;
            card->holder.held = TRUE;
            g_hash_table_add(granted, card->uuid);
        }
    }
    return granted;
}

/* A cell goes to the cards that give the best evidence. If several are equal, it goes to whichever is free
 * first. */
static GpuAllocation allocate(const CardQueue *queue, CardWaiter *waiter, const GpuInventory *gpu_inventory,
                              GHashTable *taken)
{
    Placement *placement = &waiter->pool_match.placement;
    placement->local =
        waiter->native &&
        (!placement->pools || gpu_allocate_expected_evidence(waiter->requirements, gpu_inventory) >=
                                  (int)waiter->pool_match.evidence);
    GpuAllocation allocation = placement->local ? gpu_allocate(waiter->requirements, gpu_inventory, taken)
                                                : (GpuAllocation){.kind = ALLOCATION_NEVER};
    if (allocation.kind == ALLOCATION_GRANTED || !placement->pools)
        return allocation;
    gpu_allocation_clear(&allocation);
    int pool = pools_pick(placement->pools, queue->spare_capacity);
    if (pool < 0)
        return (GpuAllocation){ALLOCATION_QUEUED, NULL, g_strdup("other cells come first")};
    waiter->pool = queue->config->pools->pdata[pool];
    return (GpuAllocation){ALLOCATION_GRANTED, g_new0(char *, 1), NULL};
}

static void serve_waiters(CardQueue *queue, const GpuInventory *gpu_inventory)
{
    g_autoptr(GHashTable) taken = find_granted(queue, gpu_inventory);
    gboolean all_ours = g_hash_table_size(taken) == gpu_inventory->cards->len;
    g_autoptr(GPtrArray) waiters = g_ptr_array_copy(queue->waiters, NULL, NULL);
    EACH (CardWaiter, waiter, waiters) {
        if (!g_ptr_array_find(queue->waiters, waiter, NULL) || waiter->granted)
            continue;
        g_auto(GpuAllocation) allocation = allocate(queue, waiter, gpu_inventory, taken);
        waiter->granted = g_strdupv(allocation.cards);
        waiter->on_allocation(&allocation, waiter->context);
    }
    if (!all_ours && has_waiting(queue))
        poll_cards_later(queue);
}

static void on_cards_queried(const json_t *answer, const GError *error, gpointer context)
{
    CardQueue *queue = context;
    queue->query = NULL;
    gboolean outdated = queue->outdated;
    g_autoptr(json_t) fallback = answer ? NULL : card_query_failure(error);
    g_autoptr(GpuInventory) gpu_inventory =
        card_query_read(answer ? answer : fallback, queue->config->home, queue->config->allowed_gpus);
    serve_waiters(queue, gpu_inventory);
    if (outdated)
        poll_cards(queue);
}

static void poll_cards(CardQueue *queue)
{
    queue->outdated = queue->query != NULL;
    if (!queue->query && has_waiting(queue))
        queue->query = worker_start(ROLE_GPU, json_null(), CARD_QUERY_SECONDS, on_cards_queried, queue);
}

CardQueue *card_queue_new(const Config *config, const int *spare_capacity)
{
    CardQueue *queue = g_new(CardQueue, 1);
    *queue = (CardQueue){.config = config, .spare_capacity = spare_capacity, .waiters = g_ptr_array_new()};
    return queue;
}

void card_queue_free(CardQueue *queue)
{
    if (queue->query)
        worker_stop(queue->query);
    while (queue->query)
        g_main_context_iteration(NULL, TRUE);
    g_clear_handle_id(&queue->timer, g_source_remove);
    g_ptr_array_unref(queue->waiters);
    g_free(queue);
}

static int compare_waiters(gconstpointer first, gconstpointer second)
{
    const CardWaiter *a = *(CardWaiter *const *)first, *b = *(CardWaiter *const *)second;
    if (a->benchmark != b->benchmark)
        return a->benchmark ? 1 : -1;
    if (a->background != b->background)
        return a->background ? 1 : -1;
    return (a->build > b->build) - (a->build < b->build);
}

void card_waiter_place(CardWaiter *waiter, const Config *config, const Axes *axes)
{
    const char *cpu = axes_get(axes, AXIS_CPU);
    waiter->native = g_str_equal(cpu, platform_native()->cpu);
    waiter->pool_match = placement_for_cards(config->pools, waiter->requirements, cpu);
}

char *card_waiter_explain_never(const CardWaiter *waiter, const char *reason, const Axes *axes)
{
    const char *refusal = waiter->pool_match.refusal;
    return reason    ? g_strjoin("; ", reason, refusal, NULL)
           : refusal ? g_strdup(refusal)
                     : g_strdup_printf("no pool of %s nodes has cards", axes_get(axes, AXIS_CPU));
}

void card_queue_join(CardQueue *queue, CardWaiter *waiter)
{
    g_ptr_array_add(queue->waiters, waiter);
    g_ptr_array_sort(queue->waiters, compare_waiters);
    poll_cards(queue);
}

void card_queue_wait_again(CardQueue *queue, CardWaiter *waiter)
{
    g_clear_pointer(&waiter->granted, g_strfreev);
    waiter->pool = NULL;
    poll_cards(queue);
}

void card_queue_leave(CardQueue *queue, CardWaiter *waiter)
{
    g_ptr_array_remove(queue->waiters, waiter);
    if (waiter->granted)
        card_queue_wait_again(queue, waiter);
}
