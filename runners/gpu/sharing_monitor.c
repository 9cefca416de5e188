#include "runners/gpu/sharing_monitor.h"

#include "matrix/gpu/sharing.h"
#include "runners/gpu/nvml.h"

/* The driver goes on showing a process of ours, and its load, for up to two seconds after its end. */
#define SETTLE_MS 2500
#define POLL_EVERY_MS 50

struct SharingMonitor {
    const GPtrArray *cards;
    CardReading *readings; /* the last of each card */
};

SharingMonitor *sharing_monitor_new(const GPtrArray *cards)
{
    SharingMonitor *monitor = g_new(SharingMonitor, 1);
    *monitor = (SharingMonitor){cards, g_new(CardReading, cards->len)};
    for (guint i = 0; i < cards->len; i++)
        monitor->readings[i] = nvml_read_card(cards->pdata[i]);
    return monitor;
}

void sharing_monitor_free(SharingMonitor *monitor)
{
    g_free(monitor->readings);
    g_free(monitor);
}

static char *explain_listed_process(const Card *leased)
{
    g_autoptr(GpuInventory) gpu_inventory = nvml_query_cards();
    const Card *card = gpu_inventory_find(gpu_inventory, leased->uuid);
    const GpuProcess *process = card ? sharing_find_blocker(card) : NULL;
    g_autofree char *name = process ? sharing_name_process(process) : NULL;
    return name ? g_strdup_printf("%s used the card too", name) : NULL;
}

static char *check_card(const Card *card, CardReading *last, gboolean with_load)
{
    gint64 deadline = g_get_monotonic_time() + SETTLE_MS * G_TIME_SPAN_MILLISECOND;
    for (;; g_usleep(POLL_EVERY_MS * G_TIME_SPAN_MILLISECOND)) {
        CardReading now = nvml_read_card(card);
        g_autofree char *reason = explain_listed_process(card);
        if (!reason)
            reason = card_reading_explain_memory(last, &now);
        if (!reason && with_load)
            reason = card_reading_explain_load(&now);
        if (!reason || g_get_monotonic_time() > deadline) {
            *last = now;
            return g_steal_pointer(&reason);
        }
    }
}

char *sharing_monitor_check(SharingMonitor *monitor, gboolean with_load)
{
    char *reason = NULL;
    for (guint i = 0; i < monitor->cards->len && !reason; i++)
        reason = check_card(monitor->cards->pdata[i], &monitor->readings[i], with_load);
    return reason;
}
