#include "matrix/gpu/inventory.h"

#include "matrix/gpu/sharing.h"
#include "matrix/model/each.h"

const char *const CARD_STATE_NAMES[] = {"quarantined", "faulty", "not-allowed", "leased",
                                        "busy",        "free",   NULL};

static void card_free(Card *card)
{
    g_free(card->uuid);
    g_free(card->parent);
    g_free(card->model);
    g_strfreev(card->nodes);
    g_free(card->pci_address);
    for (guint i = 0; i < card->process_count; i++)
        g_free(card->processes[i].name);
    g_free(card->processes);
    g_free(card->fault);
    g_free(card->quarantine);
    g_free(card->holder.store);
    g_free(card);
}

GpuInventory *gpu_inventory_new(void)
{
    GpuInventory *gpu_inventory = g_new(GpuInventory, 1);
    *gpu_inventory = (GpuInventory){.cards = g_ptr_array_new_with_free_func((GDestroyNotify)card_free)};
    return gpu_inventory;
}

void gpu_inventory_free(GpuInventory *gpu_inventory)
{
    g_free(gpu_inventory->problem);
    g_free(gpu_inventory->driver);
    g_ptr_array_unref(gpu_inventory->cards);
    g_free(gpu_inventory);
}

Card *gpu_inventory_add(GpuInventory *gpu_inventory, int index)
{
    Card *card = g_new(Card, 1);
    *card = (Card){.index = index};
    g_ptr_array_add(gpu_inventory->cards, card);
    return card;
}

Card *gpu_inventory_find(const GpuInventory *gpu_inventory, const char *uuid)
{
    EACH (Card, card, gpu_inventory->cards)
        if (card->uuid && g_ascii_strcasecmp(card->uuid, uuid) == 0)
            return card;
    return NULL;
}

static gboolean is_named(const Card *card, const char *name)
{
    if (g_ascii_isdigit(*name))
        return g_ascii_strtoll(name, NULL, 10) == card->index;
    return (card->uuid && g_ascii_strcasecmp(card->uuid, name) == 0) ||
           (card->parent && g_ascii_strcasecmp(card->parent, name) == 0);
}

void gpu_inventory_restrict(GpuInventory *gpu_inventory, char *const *allowed)
{
    EACH (Card, card, gpu_inventory->cards) {
        card->forbidden = allowed != NULL;
        for (char *const *name = allowed; name && *name; name++)
            card->forbidden &= !is_named(card, *name);
    }
}

GpuProcess *card_add_process(Card *card, int pid)
{
    card->processes = g_renew(GpuProcess, card->processes, card->process_count + 1);
    GpuProcess *process = &card->processes[card->process_count++];
    *process = (GpuProcess){.pid = pid,
                            .memory = GPU_PROCESS_UNKNOWN,
                            .age = GPU_PROCESS_UNKNOWN,
                            .gpu_percent = GPU_PROCESS_UNKNOWN,
                            .cpu_percent = GPU_PROCESS_UNKNOWN};
    return process;
}

CardState card_state(const Card *card)
{
    if (card->quarantine)
        return CARD_QUARANTINED;
    if (card->fault)
        return CARD_FAULTY;
    if (card->forbidden)
        return CARD_NOT_ALLOWED;
    if (card->holder.held)
        return CARD_LEASED;
    return sharing_find_blocker(card) ? CARD_BUSY : CARD_FREE;
}

char *card_title(const Card *card)
{
    return card->model ? g_strdup_printf("card %d (%s)", card->index, card->model)
                       : g_strdup_printf("card %d", card->index);
}

char *cuda_release_name(int cuda)
{
    return g_strdup_printf("%d.%d", cuda / 1000, cuda % 1000 / 10);
}

static json_t *processes_to_json(const Card *card)
{
    json_t *list = json_array();
    for (guint i = 0; i < card->process_count; i++) {
        const GpuProcess *process = &card->processes[i];
        json_array_append_new(list, json_pack("{si so sb sI sI si si}", "pid", process->pid, "name",
                                              encode_text(process->name), "draws", process->draws, "memory",
                                              (json_int_t)process->memory, "age", (json_int_t)process->age,
                                              "gpu_percent", process->gpu_percent, "cpu_percent",
                                              process->cpu_percent));
    }
    return list;
}

static json_t *card_to_json(const Card *card)
{
    return json_pack("{so so si so si sI si sI so sb so}", "uuid", encode_text(card->uuid), "parent",
                     encode_text(card->parent), "index", card->index, "model", encode_text(card->model), "sm",
                     card->sm, "memory", (json_int_t)card->memory, "temperature", card->temperature,
                     "memory_errors", (json_int_t)card->memory_errors, "processes", processes_to_json(card),
                     "exclusive", card->exclusive, "fault", encode_text(card->fault));
}

json_t *gpu_inventory_to_json(const GpuInventory *gpu_inventory)
{
    return json_pack("{so sb sb so si so}", "problem", encode_text(gpu_inventory->problem), "driverless",
                     gpu_inventory->driverless, "unsupported", gpu_inventory->unsupported, "driver",
                     encode_text(gpu_inventory->driver), "cuda", gpu_inventory->cuda, "cards",
                     encode_list(gpu_inventory->cards, (Encoder)card_to_json));
}

static void read_card(Card *card, const json_t *json)
{
    *card = (Card){
        .uuid = decode_text(json, "uuid"),
        .parent = decode_text(json, "parent"),
        .index = (int)decode_integer(json, "index"),
        .model = decode_text(json, "model"),
        .sm = (int)decode_integer(json, "sm"),
        .memory = decode_integer(json, "memory"),
        .temperature = (int)decode_integer(json, "temperature"),
        .memory_errors = decode_integer(json, "memory_errors"),
        .exclusive = decode_boolean(json, "exclusive"),
        .fault = decode_text(json, "fault"),
    };
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(json, "processes"), i, item)
        *card_add_process(card, 0) = (GpuProcess){
            .pid = (int)decode_integer(item, "pid"),
            .name = decode_text(item, "name"),
            .draws = decode_boolean(item, "draws"),
            .memory = decode_integer(item, "memory"),
            .age = decode_integer(item, "age"),
            .gpu_percent = (int)decode_integer(item, "gpu_percent"),
            .cpu_percent = (int)decode_integer(item, "cpu_percent"),
        };
}

GpuInventory *gpu_inventory_from_json(const json_t *json)
{
    GpuInventory *gpu_inventory = gpu_inventory_new();
    gpu_inventory->problem = decode_text(json, "problem");
    gpu_inventory->driverless = decode_boolean(json, "driverless");
    gpu_inventory->unsupported = decode_boolean(json, "unsupported");
    gpu_inventory->driver = decode_text(json, "driver");
    gpu_inventory->cuda = (int)decode_integer(json, "cuda");
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(json, "cards"), i, item)
        read_card(gpu_inventory_add(gpu_inventory, 0), item);
    return gpu_inventory;
}

static json_t *describe_blocker(const Card *card)
{
    const GpuProcess *process = card_state(card) == CARD_BUSY ? sharing_find_blocker(card) : NULL;
    return process ? json_pack("{si so}", "pid", process->pid, "name", encode_text(process->name))
                   : json_null();
}

static json_t *describe_lease(const LeaseHolder *holder, const char *store)
{
    if (!holder->held)
        return json_null();
    gboolean ours = g_strcmp0(holder->store, store) == 0;
    return json_pack("{so? so? so}", "build", ours ? json_integer(holder->build) : NULL, "cell",
                     ours ? json_integer(holder->cell) : NULL, "since", encode_time(holder->since));
}

static json_t *describe_card(const Card *card, const char *store)
{
    json_t *health = json_pack("{so so? sI}", "fault", encode_text(card->fault), "temperature",
                               card->temperature ? json_integer(card->temperature) : NULL, "memory_errors",
                               (json_int_t)card->memory_errors);
    json_t *quarantine = card->quarantine ? json_pack("{so so}", "reason", encode_text(card->quarantine),
                                                      "since", encode_time(card->quarantined_at))
                                          : json_null();
    return json_pack("{so so si so so? sI ss so so so so}", "uuid", encode_text(card->uuid), "parent",
                     encode_text(card->parent), "index", card->index, "model", encode_text(card->model), "sm",
                     card->sm ? json_sprintf("%d", card->sm) : NULL, "memory", (json_int_t)card->memory,
                     "state", CARD_STATE_NAMES[card_state(card)], "health", health, "quarantine", quarantine,
                     "lease", describe_lease(&card->holder, store), "process", describe_blocker(card));
}

json_t *gpu_inventory_describe(const GpuInventory *gpu_inventory, const char *store)
{
    json_t *items = json_array();
    EACH (const Card, card, gpu_inventory->cards)
        json_array_append_new(items, describe_card(card, store));
    g_autofree char *cuda = gpu_inventory->cuda ? cuda_release_name(gpu_inventory->cuda) : NULL;
    return json_pack("{so sn so so so}", "items", items, "next", "driver", encode_text(gpu_inventory->driver),
                     "cuda", encode_text(cuda), "problem", encode_text(gpu_inventory->problem));
}
