#include "runners/gpu/card_monitor.h"

#include "matrix/model/each.h"
#include "runners/gpu/nvml.h"

#define MAX_XIDS 10000

/* The Xids that mean a hardware fault. The program may have caused any other Xid, such as 13, 31 or 43. */
static const struct {
    int xid;
    const char *meaning;
} HARDWARE_XIDS[] = {
    {48, "a double-bit memory error"},
    {64, "bad memory could not be replaced"},
    {74, "an NVLink error"},
    {79, "it has fallen off the bus"},
    {94, "an uncorrectable memory error"},
    {95, "an uncorrectable memory error that spread"},
    {119, "its firmware does not answer"},
    {120, "its firmware failed"},
    {140, "an uncorrectable memory error"},
};

struct CardMonitor {
    const Card *card;
    XidWatch *xids;
};

CardMonitor *card_monitor_new(const Card *card)
{
    CardMonitor *monitor = g_new(CardMonitor, 1);
    monitor->card = card;
    monitor->xids = xid_watch_new(card);
    return monitor;
}

void card_monitor_free(CardMonitor *monitor)
{
    xid_watch_free(monitor->xids);
    g_free(monitor);
}

static char *read_xids(CardMonitor *monitor, GArray *xids)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    char *fault = NULL;
    for (int count = 0, xid; count < MAX_XIDS && (xid = xid_watch_next(monitor->xids)); count++) {
        if (g_hash_table_add(seen, GINT_TO_POINTER(xid)))
            g_array_append_val(xids, xid);
        for (gsize i = 0; !fault && i < G_N_ELEMENTS(HARDWARE_XIDS); i++)
            if (HARDWARE_XIDS[i].xid == xid)
                fault = g_strdup_printf("Xid %d, %s", xid, HARDWARE_XIDS[i].meaning);
    }
    return fault;
}

static const char *explain_absence(const Card *before, const GpuInventory *after)
{
    EACH (const Card, card, after->cards)
        if (card->index == before->index && card->fault)
            return card->fault;
    return after->problem ? after->problem : "the driver no longer lists it";
}

char *card_monitor_find_fault(CardMonitor *monitor, const GpuInventory *after, GArray *xids)
{
    char *reported = read_xids(monitor, xids);
    if (reported)
        return reported;
    const Card *card = gpu_inventory_find(after, monitor->card->uuid);
    if (!card)
        return g_strdup(explain_absence(monitor->card, after));
    /* The count is for the whole card, so on a MIG instance the error may belong to another instance. */
    if (!card->parent && card->memory_errors > monitor->card->memory_errors)
        return g_strdup("an uncorrectable memory error");
    return g_strdup(card->fault);
}
