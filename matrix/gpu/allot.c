#include "matrix/gpu/allot.h"

#include "matrix/gpu/sharing.h"
#include "matrix/model/each.h"

#define MAX_REASONS 4

void allotment_clear(Allotment *allotment)
{
    g_strfreev(allotment->cards);
    g_free(allotment->reason);
}

static char *explain_unfit(const Demand *demand, const Rack *rack, const Card *card)
{
    g_autofree char *title = card_title(card);
    if (card->forbidden)
        return g_strdup_printf("%s is not in gpus.allow", title);
    if (card->quarantine)
        return g_strdup_printf("%s is in quarantine (%s) until `heddle gpu release %s`", title,
                               card->quarantine, card->uuid);
    if (card->fault)
        return g_strdup_printf("%s cannot be used: %s", title, card->fault);
    return fit_explain(demand, rack, card);
}

/* Sorts the rack's cards into those that fit, and reasons. */
static void sift(const Demand *demand, const Rack *rack, GPtrArray *fitting, GPtrArray *reasons)
{
    EACH (Card, card, rack->cards) {
        g_autofree char *reason = explain_unfit(demand, rack, card);
        if (!reason)
            g_ptr_array_add(fitting, card);
        else if (reasons->len < MAX_REASONS &&
                 !g_ptr_array_find_with_equal_func(reasons, reason, g_str_equal, NULL))
            g_ptr_array_add(reasons, g_steal_pointer(&reason));
    }
}

static char *explain_never(const Demand *demand, const Rack *rack, guint fitting, const GPtrArray *reasons)
{
    if (rack->cards->len == 0)
        return g_strdup(rack->problem ? rack->problem : "the driver finds no card");
    GString *text = g_string_new(NULL);
    if (fitting > 0)
        g_string_printf(text, "the tests need %d cards, and this machine has %u for them", demand->step->gpus,
                        fitting);
    EACH (const char, reason, reasons)
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", reason);
    return g_string_free(text, FALSE);
}

/* The best evidence that enough of the cards give. The others go. */
static void keep_best(const Demand *demand, GPtrArray *cards)
{
    for (Evidence least = EVIDENCE_RAN_JIT; least <= EVIDENCE_RAN; least++) {
        int enough = 0;
        EACH (const Card, card, cards)
            enough += fit_best_evidence(demand, card) >= least;
        for (guint i = cards->len; enough >= demand->step->gpus && i-- > 0;)
            if (fit_best_evidence(demand, cards->pdata[i]) < least)
                g_ptr_array_remove_index(cards, i);
    }
}

int allot_foresee(const Demand *demand, const Rack *rack)
{
    g_autoptr(GPtrArray) cards = g_ptr_array_new();
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    sift(demand, rack, cards, reasons);
    if ((int)cards->len < demand->step->gpus)
        return -1;
    keep_best(demand, cards);
    Evidence weakest = EVIDENCE_RAN;
    EACH (const Card, card, cards)
        weakest = MIN(weakest, fit_best_evidence(demand, card));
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

static char *explain_lease(const Rack *rack, GStrv uuids)
{
    for (; *uuids; uuids++) {
        const Card *card = rack_find(rack, *uuids);
        g_autofree char *title = card_title(card);
        if (card->tenant.held)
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

Allotment allot(const Demand *demand, const Rack *rack, GHashTable *taken)
{
    int count = demand->step->gpus;
    g_autoptr(GPtrArray) cards = g_ptr_array_new();
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    sift(demand, rack, cards, reasons);
    if ((int)cards->len < count)
        return (Allotment){ALLOT_NEVER, NULL, explain_never(demand, rack, cards->len, reasons)};

    keep_best(demand, cards);
    GStrv picked = pick(cards, count, taken);
    if (picked)
        return (Allotment){ALLOT_GRANTED, picked, explain_lease(rack, picked)};

    const Card *busy = NULL;
    int within_reach = 0;
    EACH (const Card, card, cards) {
        if (card_state(card) == CARD_BUSY)
            busy = card;
        else
            within_reach++;
    }
    if (busy && within_reach < count)
        return (Allotment){ALLOT_BLOCKED, NULL, explain_busy(busy)};
    EACH (const Card, card, cards)
        g_hash_table_add(taken, card->uuid);
    return (Allotment){ALLOT_QUEUED, NULL, g_strdup("other cells come first")};
}
