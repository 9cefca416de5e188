#include "matrix/gpu/allocate.h"

#include "matrix/gpu/sharing.h"
#include "matrix/model/each.h"

#define MAX_REASONS 4

void gpu_allocation_clear(GpuAllocation *allocation)
{
    g_strfreev(allocation->cards);
    g_free(allocation->reason);
}

static char *explain_unusable(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                              const Card *card)
{
    g_autofree char *title = card_title(card);
    if (card->forbidden)
        return g_strdup_printf("%s is not in gpus.allow", title);
    if (card->quarantine)
        return g_strdup_printf("%s is in quarantine (%s) until `heddle gpu release %s`", title,
                               card->quarantine, card->uuid);
    if (card->fault)
        return g_strdup_printf("%s cannot be used: %s", title, card->fault);
    return gpu_compat_explain(requirements, gpu_inventory, card);
}

/* Adds each card that the cell can use to `usable`. For the other cards, adds the reason to `reasons`. */
static void filter_cards(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                         GPtrArray *usable, GPtrArray *reasons)
{
    EACH (Card, card, gpu_inventory->cards) {
        g_autofree char *reason = explain_unusable(requirements, gpu_inventory, card);
        if (!reason)
            g_ptr_array_add(usable, card);
        else if (reasons->len < MAX_REASONS &&
                 !g_ptr_array_find_with_equal_func(reasons, reason, g_str_equal, NULL))
            g_ptr_array_add(reasons, g_steal_pointer(&reason));
    }
}

static char *explain_never(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                           guint usable, const GPtrArray *reasons)
{
    if (gpu_inventory->cards->len == 0)
        return g_strdup(gpu_inventory->problem ? gpu_inventory->problem : "the driver finds no card");
    GString *text = g_string_new(NULL);
    if (usable > 0)
        g_string_printf(text, "the tests need %d cards, and this machine has %u for them",
                        requirements->step->gpus, usable);
    EACH (const char, reason, reasons)
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", reason);
    return g_string_free(text, FALSE);
}

/* Finds the best evidence that enough cards give, and removes the cards that give weaker evidence. */
static void keep_best(const GpuRequirements *requirements, GPtrArray *cards)
{
    for (Evidence least = EVIDENCE_RAN_JIT; least <= EVIDENCE_RAN; least++) {
        int enough = 0;
        EACH (const Card, card, cards)
            enough += gpu_compat_best_evidence(requirements, card) >= least;
        for (guint i = cards->len; enough >= requirements->step->gpus && i-- > 0;)
            if (gpu_compat_best_evidence(requirements, cards->pdata[i]) < least)
                g_ptr_array_remove_index(cards, i);
    }
}

GPtrArray *gpu_allocate_list_suitable(const GpuRequirements *requirements, const GpuInventory *gpu_inventory)
{
    GPtrArray *cards = g_ptr_array_new();
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    filter_cards(requirements, gpu_inventory, cards, reasons);
    keep_best(requirements, cards);
    return cards;
}

int gpu_allocate_expected_evidence(const GpuRequirements *requirements, const GpuInventory *gpu_inventory)
{
    g_autoptr(GPtrArray) cards = gpu_allocate_list_suitable(requirements, gpu_inventory);
    if ((int)cards->len < requirements->step->gpus)
        return -1;
    Evidence weakest = EVIDENCE_RAN;
    EACH (const Card, card, cards)
        weakest = MIN(weakest, gpu_compat_best_evidence(requirements, card));
    return (int)weakest;
}

static GStrv pick(const GPtrArray *cards, int count, GHashTable *taken)
{
    static const CardState PREFERENCE[] = {CARD_FREE, CARD_LEASED};
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    for (gsize i = 0; i < G_N_ELEMENTS(PREFERENCE); i++)
        EACH (const Card, card, cards)
            if ((int)picked->len < count && card_state(card) == PREFERENCE[i] &&
                !g_hash_table_contains(taken, card->uuid))
                g_ptr_array_add(picked, card->uuid);
    if ((int)picked->len < count)
        return NULL;
    EACH (char, uuid, picked)
        g_hash_table_add(taken, uuid);
    g_ptr_array_add(picked, NULL);
    return g_strdupv((GStrv)picked->pdata);
}

static char *explain_lease(const GpuInventory *gpu_inventory, GStrv uuids)
{
    for (; *uuids; uuids++) {
        const Card *card = gpu_inventory_find(gpu_inventory, *uuids);
        g_autofree char *title = card_title(card);
        if (card->holder.held)
            return g_strdup_printf("%s is leased outside this Heddle", title);
    }
    return NULL;
}

static char *explain_busy(const Card *card)
{
    g_autofree char *title = card_title(card), *process = sharing_name_process(sharing_find_blocker(card));
    return g_strdup_printf("%s is using %s%s", process, title,
                           card->exclusive ? ", which is in exclusive-process mode" : "");
}

GpuAllocation gpu_allocate(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                           GHashTable *taken)
{
    int count = requirements->step->gpus;
    g_autoptr(GPtrArray) cards = g_ptr_array_new();
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    filter_cards(requirements, gpu_inventory, cards, reasons);
    if ((int)cards->len < count)
        return (GpuAllocation){ALLOCATION_NEVER, NULL,
                               explain_never(requirements, gpu_inventory, cards->len, reasons)};

    keep_best(requirements, cards);
    GStrv picked = pick(cards, count, taken);
    if (picked)
        return (GpuAllocation){ALLOCATION_GRANTED, picked, explain_lease(gpu_inventory, picked)};

    const Card *busy = NULL;
    int not_busy = 0;
    EACH (const Card, card, cards) {
        if (card_state(card) == CARD_BUSY)
            busy = card;
        else
            not_busy++;
    }
    if (busy && not_busy < count)
        return (GpuAllocation){ALLOCATION_BLOCKED, NULL, explain_busy(busy)};
    EACH (const Card, card, cards)
        g_hash_table_add(taken, card->uuid);
    return (GpuAllocation){ALLOCATION_QUEUED, NULL, g_strdup("other cells come first")};
}
