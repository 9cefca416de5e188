#include "runners/gpu/card_query.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/gpu/lease.h"
#include "runners/gpu/quarantine.h"
#include "runners/system/subprocess.h"

json_t *card_query_failure(const GError *error)
{
    g_autofree char *problem =
        g_strdup_printf("the NVIDIA driver crashed, or gave no answer in %d s; see whether nvidia-smi works",
                        CARD_QUERY_SECONDS);
    g_debug("the cards could not be listed: %s", error ? error->message : "the answer is not JSON");
    return json_pack("{ss}", "problem", problem);
}

json_t *card_query_run(void)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GError) error = NULL;
    g_autofree char *output = subprocess_run_with((const char *[]){"/proc/self/exe", ROLE_GPU, NULL},
                                                  environment, CARD_QUERY_SECONDS, &error);
    json_t *answer = output ? json_loads(output, 0, NULL) : NULL;
    return answer ? answer : card_query_failure(error);
}

GpuInventory *card_query_read(const json_t *answer, const char *home, char *const *allowed)
{
    GpuInventory *gpu_inventory = gpu_inventory_from_json(answer);
    quarantine_look_up(home, gpu_inventory);
    gpu_inventory_restrict(gpu_inventory, allowed);
    EACH (Card, card, gpu_inventory->cards)
        if (card->uuid)
            card->holder = lease_look_up(card->uuid);
    return gpu_inventory;
}

char *card_query_first_sm(void)
{
    g_autoptr(json_t) answer = card_query_run();
    g_autoptr(GpuInventory) gpu_inventory = gpu_inventory_from_json(answer);
    EACH (const Card, card, gpu_inventory->cards)
        if (card->sm)
            return g_strdup_printf("%d", card->sm);
    return NULL;
}
